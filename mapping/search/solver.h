/* Dynamic programming over the unit graph. It picks one of each unit's options, so that the estimated times
 * of all units and edges have the least sum. It is exact where the graph is series-parallel, as chains and
 * residual and multi-branch networks are. */
#pragma once

#include <math.h>

#include "mapping/search/method.h"

typedef LIST(const struct choice *) choice_list;

/* The one or more choices that a unit may take. Equal lists are one object. */
struct unit_options {
    int number;
    choice_list choices;
};

/* Makes the solver find other mappings that are nearly as good by the estimate. */
struct distortion {
    double traffic_weight; /* how much a second of traffic counts */
    double noise;          /* each option's time is off by up to this share, and as much again for its set */
    uint64_t seed;
    int most_members; /* if not 0, options on larger sets count double */
    bool avoids_ss;   /* likewise those with shared shards */
};

/* The designs to time choices on, and the penalties that are added to a choice's time. */
struct pricing {
    const int *designs;
    double weight_s_per_byte;            /* the price of resident weights */
    int64_t reserve_bytes;               /* memory to leave free */
    double sync_share;                   /* how much of the time to add up gradients counts */
    const struct distortion *distortion; /* optional */
    bool may_tile;                       /* tiles will make the choices fit: see tiled_overflow_s */
};

/* Returns the rough cost of making a shard's activations fit, which is that of spilling what is too much. */
static inline double tiled_overflow_s(const struct set_traits *set, double activation_bytes)
{
    return 2 * fmax(0, activation_bytes - (double)set->memory_bytes / 2) *
           fmax(set->store_s_per_byte, set->s_per_byte);
}

struct solver;

/* With `keeps_sets_apart`, an edge may join two sets only if they are the same or disjoint. */
struct solver *solver_create(struct search *search, bool keeps_sets_apart);

const struct unit_options *solver_options(struct solver *solver, choice_list choices);
const struct unit_options *solver_single_option(struct solver *solver, const struct choice *choice);

/* The choice's time and prices. Without tiles, one that alone overflows its memory costs more than any that
 * fits. */
double choice_cost_s(const struct search *search, int unit, const struct choice *choice,
                     const struct pricing *pricing);

/* Fills in `choices`, and returns their summed cost. `options` and `choices` are by unit. */
double solver_solve(struct solver *solver, const struct unit_options *const *options,
                    const struct pricing *pricing, const struct choice **choices);
