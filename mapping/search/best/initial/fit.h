/* Makes mappings that fit in memory, and gives up as little speed for that as it can. */
#pragma once

#include "mapping/search/best/initial/dynamic_program.h"

/* What a mapping's plan shows, without a replay. */
struct footprint {
    int64_t excess_bytes; /* of the accelerator that is furthest over; zero or less if all fit */
    int64_t replay_work;  /* of one micro-batch; see plan_replay_work */
};

struct footprint footprint_of(const struct solution *solution);

struct fitted {
    struct solution solution; /* the nearest miss, if nothing fits */
    struct footprint footprint;
    struct pricing pricing; /* with which it was solved */
};

struct fitted solve_to_fit(struct subproblem *subproblem, int_list pool, const int *designs,
                           bool forgoes_overlap);

/* Returns up to `count` alternatives to a solution that was solved with these prices; see
 * solution_alternatives. Those that the estimate says do not fit are left out. */
selection_list alternatives_that_fit(const struct solution *solution, const struct pricing *pricing,
                                     int count);

/* Says whether memory cost the solution any speed. */
static inline bool is_short_of_memory(const struct fitted *fitted)
{
    return fitted->pricing.weight_s_per_byte > 0 || fitted->pricing.reserve_bytes > 0;
}
