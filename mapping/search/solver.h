/* Dynamic programming over the unit graph: one choice a unit, for the least sum of the estimated times of all
 * units and edges. It is exact where the graph is series-parallel, as chains and residual and multi-branch
 * networks are. */
#pragma once

#include "mapping/search/method.h"

typedef LIST(const struct choice *) choice_list;

/* What a unit may choose from: one choice or more. Equal menus are one object. */
struct unit_options {
    int number;
    choice_list choices;
};

/* What a choice costs beside its time. */
struct pricing {
    const int *designs;
    double weight_s_per_byte; /* resident weights */
    int64_t reserve_bytes;    /* memory to leave free */
    double sync_share;        /* how much of the time to add up gradients counts */
};

struct solver;

/* With `keeps_sets_apart`, an edge may join two sets only if they are the same or disjoint. */
struct solver *solver_create(struct search *search, bool keeps_sets_apart);

const struct unit_options *solver_options(struct solver *solver, choice_list choices);
const struct unit_options *solver_single_option(struct solver *solver, const struct choice *choice);

/* The choice's time and price. One that alone overflows its memory costs more than any that fits. */
double choice_cost_s(const struct search *search, int unit, const struct choice *choice,
                     const struct pricing *pricing);

/* `menus` and `choices` are by unit. Returns the sum. */
double solver_solve(struct solver *solver, const struct unit_options *const *options,
                    const struct pricing *pricing, const struct choice **choices);
