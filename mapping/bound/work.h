/* The part of the lower bound that comes from work alone. It holds however the work is cut and ordered, so
 * also for micro-batches, and for training once the backward layers are among the works. */
#pragma once

#include "mapping/mapping.h"
#include "sim/workload/nest.h"

/* Each choice says how many accelerators take each design. */
typedef LIST(const int *) choice_list;

struct work_bound {
    double all_s; /* no mapping does all the work sooner */
    /* By layer. No mapping does the work of several layers in less than the sum of their entries. */
    const double *divided_s;
    const double *fastest_s; /* the least share on any design: see design_share_s */
    choice_list choices;     /* all that there are, or none if they are too many */
    struct relaxation *problem;
};

/* `works` has the whole of each layer. `designs` holds each accelerator to one design. NULL, or NONE in it,
 * leaves the choice open. */
struct work_bound work_bound(const struct work *works, int count, const struct platform *platform,
                             const int *designs, struct arena *arena);

/* Returns the bound for one of the choices. `parts` has the fraction of each layer to be done; NULL means
 * all. The bound is not raised further once it reaches `enough_s`. */
double work_time_s(const struct work_bound *bound, int choice, const double *parts, double enough_s);
