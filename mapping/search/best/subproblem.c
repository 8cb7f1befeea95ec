/* The numbers of micro-batches are those of microbatch_counts, and then double up to one for each sample. */
#include "mapping/search/best/subproblem.h"

#include "mapping/bound/bound.h"
#include "mapping/plan/size.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

static int_list counts_to_try(const struct search *search)
{
    const struct search_options *options = search->options;
    const struct mapping *given = options->start                                     ? options->start
                                  : options->pins && options->pins->has_microbatches ? options->pins->mapping
                                                                                     : NULL;
    int_list counts = {0};
    PUSH(search->arena, &counts, given ? given->run_settings.microbatches : 1);
    if (given || options->without[FEATURE_MICROBATCHES])
        return counts;
    const int_list usual = microbatch_counts(search);
    for (int i = usual.count - 1; i >= 0; i--)
        if (usual.items[i] > 1)
            PUSH(search->arena, &counts, usual.items[i]);
    const int most = (int)min_int64(search->workload->batch, MICROBATCH_LIMIT);
    for (int count = counts.items[counts.count - 1]; count < most;) {
        count = 3 * count > most ? most : 2 * count;
        PUSH(search->arena, &counts, count);
    }
    return counts;
}

static bool suits_pins(const struct workload *workload, const struct pins *pins)
{
    for (int l = 0; pins && l < workload->layers.count; l++)
        if (pins->is_cut[l] && pins->mapping->layers[l].set != NONE &&
            !sharding_is_legal(workload, &workload->layers.items[l], &pins->mapping->layers[l].sharding))
            return false;
    return true;
}

/* A hand-over of thousands of transfers gains little over the next best, and makes a deep network slow to
 * replay. So the more units there are, the fewer transfers each may have, unless the user gives a large
 * budget. */
static int64_t most_transfers(const struct search *search)
{
    enum { HALOS_A_SHARD = 4, USUAL_BUDGET = 100 };
    const double work =
        6e6 * fmax(1, (double)search->options->budget / USUAL_BUDGET) / search->graph->units.count;
    int64_t most = (int64_t)HALOS_A_SHARD * search->platform->accelerator_count;
    while (most < INT16_MAX && (double)flows_work(most) < work)
        most += 1 + most / 16;
    return most;
}

/* Returns NULL if the workload cannot be cut into so many micro-batches, or if the pinned cuts need larger
 * ones. */
static struct subproblem *subproblem_create(const struct search *whole, int microbatches,
                                            const struct set_rules *rules)
{
    struct arena *arena = whole->arena;
    struct mapping *batch = mapping_create(whole->workload, whole->platform, arena);
    const struct run_settings run_settings = search_run_settings(whole, microbatches);
    if (!mapping_set_run_settings(batch, &run_settings, arena, &(struct error){0}) ||
        !suits_pins(mapping_smallest_workload(batch), whole->options->pins))
        return NULL;
    struct subproblem *subproblem = NEW(arena, struct subproblem);
    struct search *search = &subproblem->search;
    *search = *whole;
    if (microbatches > 1) {
        search->batch = batch;
        search->workload = mapping_smallest_workload(batch);
        search->graph = unit_graph_create(search->workload, whole->graph->assignments, arena);
        search->estimator = search_estimator(search, search->graph);
    }
    estimator_limit_transfers(search->estimator, most_transfers(search));
    subproblem->rules = rules;
    subproblem->solver = solver_create(search, false);
    subproblem->shortlister = shortlister_create(search, rules, subproblem->solver);
    subproblem->forks = find_forks(search->graph, arena);
    return subproblem;
}

/* It only decides between numbers of micro-batches. */
static double least_streaming_s(const struct search *search)
{
    const struct bound_scope scope = {search->workload, search->platform, MODE_INFERENCE,
                                      search_streams_all(search->options) ? WEIGHTS_STREAMED
                                                                          : WEIGHTS_RESIDENT};
    return search->workload->batch > 1 ? bounds_of(&scope).streaming_s : 0;
}

subproblem_list subproblems_of(const struct search *search)
{
    struct set_rules *rules = NEW(search->arena, struct set_rules);
    *rules = set_rules_of(search, search->arena);
    const int_list counts = counts_to_try(search);
    const double streaming_s = least_streaming_s(search);
    subproblem_list subproblems = {0};
    EACH (count, counts) {
        struct subproblem *subproblem = subproblem_create(search, *count, rules);
        if (!subproblem)
            continue;
        subproblem->streaming_s = streaming_s;
        PUSH(search->arena, &subproblems, subproblem);
    }
    return subproblems;
}

void subproblems_free(subproblem_list subproblems)
{
    EACH (subproblem, subproblems)
        if ((*subproblem)->search.batch)
            estimator_free((*subproblem)->search.estimator);
}

struct pricing subproblem_pricing(const struct subproblem *subproblem, const int *designs)
{
    const bool may_tile = !subproblem->search.options->without[FEATURE_TILES];
    return (struct pricing){designs, .reserve_bytes = may_tile ? INT64_MIN / 2 : 0};
}

struct solution solution_copy(const struct solution *solution, struct arena *arena)
{
    const struct search *search = &solution->subproblem->search;
    return (struct solution){
        solution->subproblem,
        selection_copy(search->estimator, &solution->selection, arena),
        COPY_ARRAY(arena, const struct shortlist *, solution->shortlists, search->graph->units.count),
        solution->alternatives,
        solution->is_nearly_full,
        solution->is_tiled};
}

void solution_take_alternative(const struct solution *solution, int alternative, int first, int end,
                               struct arena *scratch)
{
    const struct search *search = &solution->subproblem->search;
    const uint8_t *cursor = solution->alternatives.items[alternative];
    for (int unit = 0; unit < end && unit < search->graph->units.count; unit++) {
        if (unit < first)
            unpack_raw_choice(&cursor, scratch);
        else
            solution->selection.choices[unit] = unpack_choice(&cursor, search->estimator, unit, scratch);
    }
}
