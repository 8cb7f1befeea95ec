/* Lower bounds on the latency and the energy of any mapping of a workload on a platform. */
#pragma once

#include "mapping/mapping.h"

/* The mappings that a bound is for. */
struct bound_scope {
    const struct workload *workload;
    const struct platform *platform;
    enum mode mode;
    enum weight_storage weights; /* if streamed, only those that stream all their weights */
    const int *designs;          /* by accelerator; NULL, or NONE in it, leaves the choice open */
};

struct bounds {
    double latency_s;
    double untiled_s;   /* for mappings without tiles; never below the other */
    double streaming_s; /* to load the weights that cannot stay, once */
    double energy_j;    /* 0 where the platform states no energy */
};

struct bounds bounds_of(const struct bound_scope *scope);

/* Returns the scope of all mappings with this one's mode that stream all weights if it does. */
struct bound_scope bound_scope_of(const struct mapping *mapping);

/* Returns the bound on latency for those that also keep the designs that this one has chosen. `lower_bound_s`
 * is the bound for any designs, and the result is never below it. */
double design_bound_s(const struct mapping *mapping, double lower_bound_s);
