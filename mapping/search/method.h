/* What a search method is given. A method is a function that builds candidates and hands them to the
 * evaluator, which replays them and keeps the best. It returns false only on an error; finding nothing that
 * fits is none. It draws random numbers from `random` alone, so that a seed repeats. */
#pragma once

#include "mapping/estimate/estimate.h"
#include "mapping/identity.h"
#include "mapping/search/evaluator.h"
#include "sim/base/random.h"

struct search {
    const struct workload *workload;
    const struct platform *platform;
    const struct search_options *options;
    const struct unit_graph *graph;
    struct estimator *estimator;
    struct evaluator *evaluator;
    struct random random;
    struct arena *arena; /* freed when the search ends */
    /* If `workload` is one micro-batch: an empty mapping of the whole batch, with its run settings. */
    const struct mapping *batch;
    LIST(struct ranked_config) ranked_configs; /* parallel configurations for the result, the fastest first */
    double s_per_j;                            /* the time that a joule is worth under the objective */
    struct own_figures own;                    /* for the result too */
};

bool search_may_choose_overlap(const struct search_options *options); /* overlap is allowed, and not pinned */

bool search_streams_all(const struct search_options *options);

/* Returns an estimator for inference that follows the search's options and its price of energy. */
struct estimator *search_estimator(const struct search *search, const struct unit_graph *graph);

static inline const volatile sig_atomic_t *search_stop(const struct search *search)
{
    return evaluator_stop(search->evaluator,
                          (int64_t)search->workload->layers.count * search->platform->accelerator_count);
}

static inline int search_microbatches(const struct search *search)
{
    return search->batch ? search->batch->run_settings.microbatches : 1;
}

/* These two are for the whole batch. The cost is the estimate plus the price of the energy. */
struct mapping *search_mapping(const struct search *search, const struct selection *selection,
                               struct arena *arena);
double search_cost_s(const struct search *search, const struct selection *selection);

struct candidate search_candidate(const struct search *search, const struct selection *selection,
                                  struct arena *arena);

/* Turns selections into mappings and has them scored, without counting them. `scores` may be NULL. */
bool search_evaluate_selections(struct search *search, const struct selection *selections, int count,
                                struct score *scores, struct error *error);

typedef LIST(struct candidate) candidate_list;

/* Counts the candidates as evaluations, and has them scored. */
bool search_evaluate(struct search *search, candidate_list candidates, struct error *error);

/* Returns a mapping file's default settings, for inference or training as the search is. */
struct run_settings search_run_settings(const struct search *search, int microbatches);

/* Returns the numbers of micro-batches worth trying, the largest first. Each is about half of the one before,
 * and divides the batch where a divisor is near. */
int_list microbatch_counts(const struct search *search);
