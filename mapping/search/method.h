/* What a search method is given. A method hands its candidates to the judge, which keeps the best. */
#pragma once

#include "mapping/estimate/estimate.h"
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
};

/* Replays candidates, and gives a verdict for each. */
bool search_evaluate_selections(struct search *search, const struct selection *selections, int count,
                                struct score *scores, struct error *error);

typedef LIST(struct candidate) candidate_list;

/* Counts whole mappings as evaluated, and replays them. */
bool search_evaluate(struct search *search, candidate_list candidates, struct error *error);

/* The mapping that every search is reported beside. */
struct selection baseline_selection(struct search *search);

/* How it cuts a layer among `count` accelerators. */
struct sharding baseline_sharding(const struct layer *layer, int count);

/* Of those that the accelerator offers, for the units from `first` up to `end`. */
int fastest_design(const struct search *search, int accelerator, int first, int end);

/* What training is reported beside: the batch cut over the first so many accelerators. It has no estimate,
 * and no mapping if the workload cannot be read at the micro-batch's size. */
struct candidate data_parallel_candidate(const struct search *search, int accelerator_count,
                                         int microbatches);

bool search_megatron(struct search *search, struct error *error);
bool search_best_training(struct search *search, struct error *error);
bool search_best_throughput(struct search *search, struct error *error);
bool search_efftra(struct search *search, struct error *error);
bool search_gpipe(struct search *search, struct error *error);
bool search_data(struct search *search, struct error *error);
bool search_best(struct search *search, struct error *error);
bool search_mars(struct search *search, struct error *error);
bool search_h2h(struct search *search, struct error *error);
bool search_mars_dp(struct search *search, struct error *error);
bool search_baseline(struct search *search, struct error *error);
bool search_exhaustive(struct search *search, struct error *error);
