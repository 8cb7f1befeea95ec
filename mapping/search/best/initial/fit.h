/* Makes mappings that fit in memory, and gives up as little speed for that as it can. */
#pragma once

#include "mapping/search/best/initial/dynamic_program.h"

/* What a mapping's plan shows, without a replay. */
struct footprint {
    int64_t excess_bytes; /* of the accelerator that is furthest over; zero or less if all fit */
    int64_t replay_work;  /* of one micro-batch; see plan_replay_work */
};

struct footprint footprint_of(const struct solution *solution);
struct footprint footprint_of_plan(const struct plan *plan, struct arena *scratch);

struct fitted {
    struct solution solution; /* the nearest miss, if nothing fits */
    struct footprint footprint;
    struct pricing pricing; /* with which it was solved */
    double free_s;          /* the estimate that it would have if memory were ample */
    bool is_first;          /* the fastest with overlap, or the fastest without */
};

typedef LIST(struct fitted) fitted_list;

/* Returns the fastest mapping that fits. Where memory is short it also returns the next, and the same two
 * without overlap, which saves a buffer. */
fitted_list solve_to_fit(struct subproblem *subproblem, int_list pool, const int *designs);

/* Returns up to `count` alternatives to a solution that was solved with these prices; see
 * solution_alternatives. Those that the estimate says do not fit are left out. */
selection_list alternatives_that_fit(const struct solution *solution, const struct pricing *pricing,
                                     int count);
