/* The judge replays candidates on SimGrid, in parallel, and keeps the best. It never replays a mapping twice.
 */
#pragma once

#include "mapping/identity.h"
#include "mapping/search/search.h"

struct score {
    double value; /* see objective_score. Infinite if it does not fit, or the search was stopped first. */
    int64_t excess_bytes; /* on the fullest accelerator; zero or less if all fit */
    /* By layer: its tasks' time on the critical path, contention counting twice. None in training. */
    const float *critical_s;
    struct metrics metrics;
};

/* Negative if `a` is better: nearer to fitting, or else faster. */
int score_compare(const struct score *a, const struct score *b);

struct candidate {
    const struct mapping *mapping;
    double estimate_s;
    struct score score; /* filled in */
};

/* Zero-initialise all but the first five fields. */
struct evaluator {
    const struct search_options *options;
    struct search_result *result; /* the best so far, and the counts */
    struct arena *arena;
    int64_t budget;
    bool trusts_estimate; /* and only checks memory */
    struct table known;
    description words;
    LIST(struct score) scores;
    struct arena best_arena;    /* holds result->mapping */
    int64_t least_excess_bytes; /* of the mappings that did not fit */
    struct error nearest_miss;  /* why that one did not */
};

/* One round. False only for a failure of the system. */
bool evaluator_run(struct evaluator *evaluator, struct candidate *candidates, int count, struct error *error);

/* Counts candidates as evaluated, and reports progress. */
void evaluator_count(struct evaluator *evaluator, int64_t evaluations);

bool evaluator_is_interrupted(const struct evaluator *evaluator);

/* Whether the search should end: it is interrupted, or the budget is spent. */
bool evaluator_is_done(const struct evaluator *evaluator);
