/* The evaluator scores a search's candidates by replaying them in worker processes, and keeps the best. It
 * never replays a mapping twice. It also keeps the search's counts and budget, and the nearest miss: the
 * reason why the mapping that came closest to fitting did not fit. */
#pragma once

#include "mapping/search/search.h"

struct layer_times {
    float critical_s; /* of its tasks on the critical path, with delays from contention counted twice */
    float end_s;      /* of its last task in the first micro-batch */
};

struct score {
    double value;         /* see objective_score; infinite if the mapping does not fit, or was not replayed */
    int64_t excess_bytes; /* on the accelerator that is furthest over its memory; zero or less if all fit */
    const struct layer_times *layers; /* all zero in training; NULL if it was not scored */
    struct metrics metrics;
    int64_t run_count; /* of the tasks that were replayed for it, roughly */
};

/* Returns a negative number if `a` is better: nearer to fitting, or else of lower value. */
int score_compare(const struct score *a, const struct score *b);

struct candidate {
    const struct mapping *mapping;
    double estimate_s;
    struct score score; /* evaluator_run fills this in */
    /* If not 0, only so many of its micro-batches are replayed, and its latency is extrapolated from those.
     * It then cannot become the best. */
    int sample_size;
};

struct evaluator;

/* The evaluator borrows `options`, and lives in `arena` except for the best mapping: see evaluator_free. */
struct evaluator *evaluator_create(const struct search_options *options, int64_t budget, struct arena *arena);
void evaluator_free(struct evaluator *evaluator);

/* Scores one round of candidates. A candidate that does not fit is no failure. A failed replay is one, and so
 * are a new best candidate that the checker rejects and an objective whose figure is unknown. */
bool evaluator_run(struct evaluator *evaluator, struct candidate *candidates, int count, struct error *error);

/* Gives the latency of a mapping that cannot become the best. It is infinite if the mapping does not fit. */
bool evaluator_time_apart(struct evaluator *evaluator, const struct mapping *mapping, double *latency_s,
                          struct error *error);

/* Returns the best candidate so far. Until one fits, its mapping is NULL and its value is infinite. */
const struct candidate *evaluator_best(const struct evaluator *evaluator);

/* Returns the best candidate and the counts as a result, whose mapping the evaluator still owns. */
struct search_result evaluator_result(const struct evaluator *evaluator);

/* Counts evaluations, which are candidates that a method has weighed in any way, and reports progress. */
void evaluator_count(struct evaluator *evaluator, int64_t evaluations);
void evaluator_count_simulations(struct evaluator *evaluator, int64_t simulations); /* of a nested search */

int64_t evaluator_budget(const struct evaluator *evaluator);
int64_t evaluator_evaluations_left(const struct evaluator *evaluator);
void evaluator_extend_budget(struct evaluator *evaluator, int64_t evaluations); /* or cut it */

/* Returns the flag that stops work on about so many shards. If they are few, it is NULL until some mapping
 * fits, as that is soon, and the search then has a result. */
const volatile sig_atomic_t *evaluator_stop(const struct evaluator *evaluator, int64_t shard_count);
bool evaluator_is_interrupted(const struct evaluator *evaluator);
bool evaluator_is_done(const struct evaluator *evaluator); /* interrupted, or out of budget */

/* Says whether nothing has fitted yet, and a mapping `excess_bytes` over would be the nearest miss. */
bool evaluator_is_nearest_miss(const struct evaluator *evaluator, int64_t excess_bytes);

/* The kind is ERROR_NONE until there is a miss. A method that cannot even build a mapping sets the reason. */
const struct error *evaluator_nearest_miss(const struct evaluator *evaluator);
void evaluator_set_nearest_miss(struct evaluator *evaluator, const struct error *reason);

/* Says why the first candidate that failed mapping_check_places did so. The kind is ERROR_NONE if none has.
 */
const struct error *evaluator_misplacement(const struct evaluator *evaluator);
