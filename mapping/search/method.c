/* The steps that several methods share: handing candidates to the evaluator, and cutting the batch. */
#include "mapping/search/method.h"

#include <string.h>

#include "mapping/bound/bound.h"
#include "sim/base/number.h"

enum { FEWEST_MOST_MICROBATCHES = 64, MOST_MICROBATCHES = 512 };

/* Returns the collective algorithm that the starting mapping or the pins name; NULL for rings. */
static const struct collective_algorithm *given_algorithm(const struct search_options *options)
{
    if (options->start)
        return options->start->run_settings.algorithm;
    return options->pins ? options->pins->mapping->run_settings.algorithm : NULL;
}

static bool search_may_overlap(const struct search_options *options)
{
    return !options->without[FEATURE_OVERLAP] && (!options->pins || options->pins->mapping->overlap) &&
           (!options->start || options->start->overlap);
}

bool search_may_choose_overlap(const struct search_options *options)
{
    return search_may_overlap(options) && !(options->pins && options->pins->has_overlap);
}

bool search_streams_all(const struct search_options *options)
{
    return options->weights == WEIGHTS_STREAMED ||
           (options->start && bound_scope_of(options->start).weights == WEIGHTS_STREAMED) ||
           (options->pins && bound_scope_of(options->pins->mapping).weights == WEIGHTS_STREAMED);
}

struct estimator *search_estimator(const struct search *search, const struct unit_graph *graph)
{
    struct estimator *estimator = estimator_create(graph, search->platform, MODE_INFERENCE,
                                                   search_may_overlap(search->options), search->arena);
    estimator_price_energy(estimator, search->s_per_j);
    if (search_streams_all(search->options))
        estimator_stream_all(estimator);
    return estimator;
}

struct mapping *search_mapping(const struct search *search, const struct selection *selection,
                               struct arena *arena)
{
    struct mapping *mapping = selection_mapping(search->estimator, selection, arena);
    if (search->batch) {
        mapping->workload = search->batch->workload;
        mapping->run_settings = search->batch->run_settings;
        memcpy(mapping->microbatch_groups, search->batch->microbatch_groups,
               sizeof mapping->microbatch_groups);
    }
    const struct pins *pins = search->options->pins;
    if (pins && pins->has_prefetch)
        mapping->prefetch = pins->mapping->prefetch && mapping->overlap;
    mapping->run_settings.algorithm = given_algorithm(search->options);
    return mapping;
}

/* Where the batch does not divide, the workload is the smaller micro-batch, so the time is scaled up. */
static double search_estimate_s(const struct search *search, const struct selection *selection)
{
    const int count = search_microbatches(search);
    const double stream_s = selection_stream_s(search->estimator, selection, count);
    return search->batch
               ? stream_s * (double)search->batch->workload->batch / (double)(search->workload->batch * count)
               : stream_s;
}

double search_cost_s(const struct search *search, const struct selection *selection)
{
    return search_estimate_s(search, selection) +
           search_microbatches(search) * selection_energy_cost_s(search->estimator, selection);
}

struct candidate search_candidate(const struct search *search, const struct selection *selection,
                                  struct arena *arena)
{
    return (struct candidate){search_mapping(search, selection, arena), search_estimate_s(search, selection)};
}

bool search_evaluate_selections(struct search *search, const struct selection *selections, int count,
                                struct score *scores, struct error *error)
{
    struct arena scratch = {0};
    struct candidate *candidates = NEW_ARRAY(&scratch, struct candidate, count);
    for (int c = 0; c < count; c++)
        candidates[c] = search_candidate(search, &selections[c], &scratch);
    const bool ran = evaluator_run(search->evaluator, candidates, count, error);
    for (int c = 0; scores && c < count; c++)
        scores[c] = candidates[c].score;
    arena_free(&scratch);
    return ran;
}

bool search_evaluate(struct search *search, candidate_list candidates, struct error *error)
{
    evaluator_count(search->evaluator, candidates.count);
    return evaluator_run(search->evaluator, candidates.items, candidates.count, error);
}

struct run_settings search_run_settings(const struct search *search, int microbatches)
{
    struct run_settings run_settings = run_settings_default(search->platform->stack);
    run_settings.mode = search->options->trains ? MODE_TRAINING : MODE_INFERENCE;
    run_settings.microbatches = microbatches;
    return run_settings;
}

int_list microbatch_counts(const struct search *search)
{
    const int64_t batch = search->workload->batch;
    const int64_t most =
        min_int64(MOST_MICROBATCHES,
                  max_int64(FEWEST_MOST_MICROBATCHES, 4 * (int64_t)search->platform->accelerator_count));
    int_list counts = {0};
    for (int64_t limit = min_int64(batch, most); limit >= 1;) {
        int64_t count = limit;
        while (batch % count != 0)
            count--;
        count = 2 * count > limit ? count : limit;
        PUSH(search->arena, &counts, (int)count);
        limit = count / 2;
    }
    return counts;
}
