/* The default search for inference. It goes from coarse to fine:
 *   1. Rough outlines choose a few starts, each a mix of designs and a number of micro-batches.
 *   2. For each start, dynamic programming on the estimate gives initial mappings that fit in memory. Where
 *      that is short, some of them have tiles.
 *   3. The most promising of those are replayed, and a local search on simulated latency improves them.
 *   4. Mappings that the estimate cannot describe get a replay too: pipelines, prefetching, and other
 *      collectives. */
#include "mapping/search/best/best.h"

#include <assert.h>

#include <math.h>
#include <string.h>

#include "mapping/search/best/initial/dynamic_program.h"
#include "mapping/search/best/initial_mappings.h"
#include "mapping/search/best/local/local_search.h"
#include "mapping/search/efftra/efftra.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

/* The work of all the replays of a default budget: as a rule, and at most. See plan_replay_work. */
static const double usual_replay_work = 3e6, most_replay_work = 6e6;

/* An initial mapping is replayed only if its estimate is within this factor of the best. */
static const double promising = 1.4;

static int64_t sampled_work(const struct initial_mapping *mapping)
{
    return mapping->footprint.replay_work *
           search_replayed_microbatches(&mapping->solution.subproblem->search);
}

/* Those that fit come first, by their estimates. The others follow, the nearest miss first. */
static initial_list ranked(const struct search *search, initial_list mappings)
{
    entry_heap heap = {0};
    for (int m = 0; m < mappings.count; m++) {
        const struct initial_mapping *mapping = &mappings.items[m];
        const double work = (double)mapping->footprint.replay_work *
                            search_microbatches(&mapping->solution.subproblem->search);
        const double rank_s = weighed_s(mapping->estimate_s, work);
        heap_push(&heap, search->arena,
                  (struct heap_entry){rank_key(mapping->footprint.excess_bytes, rank_s), m});
    }
    initial_list sorted = {0};
    while (heap.count > 0)
        PUSH(search->arena, &sorted, mappings.items[heap_pop(&heap).tie]);
    return sorted;
}

/* Returns the mappings that are worth a replay, as far as a third of the budget allows. */
static solution_list leaders_of(const struct search *search, initial_list sorted)
{
    const int64_t most = max_int64(1, evaluator_budget(search->evaluator) / EVALUATIONS_A_REPLAY / 3);
    solution_list leaders = {0};
    EACH (mapping, sorted)
        if (leaders.count < most && mapping->estimate_s <= promising * sorted.items[0].estimate_s)
            PUSH(search->arena, &leaders, mapping->solution);
    return leaders;
}

static bool is_slowed_by_memory(const struct initial_mapping *mapping)
{
    const double noticeable = 1.03;
    return mapping->estimate_s > noticeable * mapping->free_s;
}

/* Replaces the default budget, which went by the size of the problem, by one that goes by the cost of a
 * replay. Where replays are cheap it grows a few times. Where they are dear it shrinks, until only the first
 * is left. It doubles where memory is short, since the estimate is less sure of streaming. */
static void fit_budget(struct evaluator *evaluator, const struct initial_mapping *lead)
{
    enum { STARTING_WORK = 3000, CHEAP_WORK = 30000, MOST_GROWTH = 4, MOST_GROWN = 6000 };
    const int64_t budget = evaluator_budget(evaluator);
    const double work = (double)(STARTING_WORK + sampled_work(lead));
    const double cheap =
        fmin(MOST_GROWN, EVALUATIONS_A_REPLAY * usual_replay_work / (work * (1 + work / CHEAP_WORK)));
    const int64_t usual = min_int64(MOST_GROWTH * budget, max_int64(budget, (int64_t)cheap));
    const int64_t wanted =
        is_slowed_by_memory(lead) ? max_int64(usual, min_int64(2 * usual, MOST_GROWN)) : usual;
    const int64_t affordable = EVALUATIONS_A_REPLAY * (int64_t)fmax(0, most_replay_work / work - 1);
    evaluator_extend_budget(evaluator,
                            min_int64(wanted - budget, affordable - evaluator_evaluations_left(evaluator)));
}

/* Solves a start with alternatives, and puts its mappings in place of any that it had. */
static bool solve_again(const struct search *search, struct start again, initial_list *sorted,
                        struct error *error)
{
    again.is_leading = true;
    initial_list mappings = {0};
    if (!initial_mappings_make(search, (start_list){&again, 1}, &mappings, error))
        return false;
    const bool is_solved = mappings.count > 0;
    EACH (mapping, *sorted)
        if (!is_solved || mapping->start.subproblem != again.subproblem ||
            mapping->start.designs != again.designs)
            PUSH(search->arena, &mappings, *mapping);
    *sorted = ranked(search, mappings);
    return true;
}

/* Outlines know little of memory. So where it cost the lead some speed, the lead's designs are also solved
 * with every larger number of micro-batches that might win, since those need smaller buffers. */
static bool try_smaller_microbatches(const struct search *search, subproblem_list subproblems,
                                     initial_list *sorted, struct error *error)
{
    const struct initial_mapping *lead = &sorted->items[0];
    if (lead->footprint.excess_bytes > 0 || !is_slowed_by_memory(lead))
        return true;
    start_list starts = {0};
    EACH (subproblem, subproblems) {
        bool is_skipped = search_microbatches(&(*subproblem)->search) <=
                          search_microbatches(&lead->start.subproblem->search);
        EACH (mapping, *sorted)
            is_skipped = is_skipped || (mapping->start.subproblem == *subproblem &&
                                        mapping->start.designs == lead->start.designs);
        const struct start start =
            is_skipped ? (struct start){0} : start_of(*subproblem, lead->start.designs);
        if (!is_skipped && start.outline_s < promising * lead->estimate_s)
            PUSH(search->arena, &starts, start);
    }
    if (starts.count > 0 && !initial_mappings_make(search, starts, sorted, error))
        return false;
    *sorted = ranked(search, *sorted);
    return true;
}

/* Only the first start got alternatives, so another that won is solved again. If nothing fits, smaller
 * micro-batches still may. Very many are slow to replay, so above a few dozen their number grows by steps. */
static bool settle_lead(const struct search *search, subproblem_list subproblems, initial_list *sorted,
                        struct error *error)
{
    enum { FEW_MICROBATCHES = 64 };
    assert(sorted->items);
    struct start again = sorted->items[0].start;
    if (sorted->items[0].footprint.excess_bytes <= 0)
        return again.is_leading || solve_again(search, again, sorted, error);
    for (int s = 0; s < subproblems.count && sorted->items[0].footprint.excess_bytes > 0; s++) {
        const int count = search_microbatches(&subproblems.items[s]->search);
        if (count <= search_microbatches(&again.subproblem->search) ||
            (count < FEW_MICROBATCHES && s + 1 < subproblems.count))
            continue;
        again.subproblem = subproblems.items[s];
        if (!solve_again(search, again, sorted, error))
            return false;
    }
    return true;
}

static bool search_from_scratch(struct search *search, subproblem_list subproblems, struct error *error)
{
    initial_list mappings = {0};
    if (!initial_mappings_make(search, choose_starts(search, subproblems), &mappings, error))
        return false;
    mappings = ranked(search, mappings);
    if (mappings.count > 0 && !(try_smaller_microbatches(search, subproblems, &mappings, error) &&
                                settle_lead(search, subproblems, &mappings, error)))
        return false;
    if (mappings.count == 0) /* it was interrupted */
        return true;
    if (search->options->budget == 0)
        fit_budget(search->evaluator, &mappings.items[0]);
    /* A sample cannot become the result, so an interrupted search needs one whole replay to fall back on. */
    const struct solution *lead = &mappings.items[0].solution;
    struct search *own = &lead->subproblem->search;
    const bool needs_fallback = search_replayed_microbatches(own) < search_microbatches(own) &&
                                evaluator_evaluations_left(search->evaluator) >=
                                    (int64_t)EVALUATIONS_A_REPLAY * search_microbatches(own);
    return (!needs_fallback || search_evaluate_selections(own, &lead->selection, 1, NULL, error)) &&
           local_search(leaders_of(search, mappings), error);
}

/* Where weights are too heavy for every accelerator to hold, a pipeline of micro-batches may beat cutting
 * each layer. EffTra plans those, though it knows nothing of pins or features. */
static bool try_pipelines(struct search *search, struct error *error)
{
    enum { MOST_ACCELERATORS = 16, LEAST_BUDGET = 100 };
    const struct search_options *options = search->options;
    return search->workload->batch == 1 || options->pins || options->start ||
           options->weights == WEIGHTS_STREAMED || memchr(options->without, true, sizeof options->without) ||
           search->platform->accelerator_count > MOST_ACCELERATORS ||
           (options->budget > 0 && options->budget < LEAST_BUDGET) ||
           !could_fill_memory(search, TENSOR_WEIGHT) || search_efftra(search, error);
}

/* The estimate takes every collective for a ring. One more replay tries the other algorithms. */
static bool try_other_collectives(struct search *search, struct error *error)
{
    const struct candidate *best = evaluator_best(search->evaluator);
    if (!best->mapping || best->mapping->run_settings.algorithm || search->platform->library ||
        evaluator_budget(search->evaluator) <
            (int64_t)EVALUATIONS_A_REPLAY * 4 * best->mapping->run_settings.microbatches)
        return true;
    struct mapping *mapping = mapping_copy(best->mapping, search->arena);
    mapping->run_settings.algorithm = collective_find_algorithm("auto", error);
    return evaluator_run(search->evaluator, &(struct candidate){mapping, best->estimate_s}, 1, error);
}

/* A mapping that streams may also gain from loading further ahead, if it does not yet. */
static bool try_prefetching(struct search *search, struct error *error)
{
    const struct candidate *best = evaluator_best(search->evaluator);
    bool streams = false;
    for (int l = 0; best->mapping && l < search->workload->layers.count; l++)
        streams = streams || best->mapping->layers[l].sharding.weights == WEIGHTS_STREAMED;
    const struct pins *pins = search->options->pins;
    if (!streams || (pins && pins->has_prefetch) || best->mapping->prefetch || !best->mapping->overlap ||
        search->options->without[FEATURE_TILES])
        return true;
    struct mapping *mapping = mapping_copy(best->mapping, search->arena);
    mapping->prefetch = true;
    return evaluator_run(search->evaluator, &(struct candidate){mapping, best->estimate_s}, 1, error);
}

static bool start_keeps_pins(const struct search *search, const struct selection *selection)
{
    const struct pins *pins = search->options->pins;
    const struct mapping *start = search->options->start;
    if (pins && pins->mapping->run_settings.algorithm &&
        pins->mapping->run_settings.algorithm != start->run_settings.algorithm)
        return false;
    if (pins && pins->has_microbatches &&
        pins->mapping->run_settings.microbatches != start->run_settings.microbatches)
        return false;
    for (int a = 0; pins && a < search->platform->accelerator_count; a++)
        if (pins->mapping->designs[a] != NONE && pins->mapping->designs[a] != selection->designs[a])
            return false;
    for (int unit = 0; pins && unit < search->graph->units.count; unit++)
        if (!choice_is_allowed(search, unit, selection->choices[unit]))
            return false;
    return true;
}

static bool improve_start(subproblem_list subproblems, struct error *error)
{
    struct subproblem *subproblem = subproblems.count > 0 ? subproblems.items[0] : NULL;
    const struct search *search = subproblem ? &subproblem->search : NULL;
    const struct selection start =
        search ? selection_of_mapping(search->estimator, search->options->start, search->arena)
               : (struct selection){0};
    if (!search || !start_keeps_pins(search, &start))
        return FAIL(
            error, ERROR_INPUT,
            "the mapping of " OPTION("start") " does not keep what " OPTION("pin") " asks; make them agree");
    struct solution solution =
        solution_unsolved(subproblem, subproblem->rules->all, &(struct pricing){start.designs});
    solution.selection = start;
    /* The local search may score it by a sample, and only a whole replay can become the result. */
    return search_evaluate_selections(&subproblem->search, &start, 1, NULL, error) &&
           local_search((solution_list){&solution, 1}, error);
}

bool search_best(struct search *search, struct error *error)
{
    const subproblem_list subproblems = subproblems_of(search);
    const bool searched = (search->options->start ? improve_start(subproblems, error)
                                                  : search_from_scratch(search, subproblems, error)) &&
                          try_pipelines(search, error) && try_prefetching(search, error) &&
                          try_other_collectives(search, error);
    subproblems_free(subproblems);
    return searched;
}
