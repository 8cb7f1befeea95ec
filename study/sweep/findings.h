/* What a whole sweep shows. Points are named by their numbers. */
#pragma once

#include "study/sweep/sweep.h"

/* Neighbours along an axis whose best mappings, of all methods, differ. */
struct mapping_change {
    int axis;
    int from, to;
};

/* A line along an axis of bandwidths. */
struct saturation {
    int axis;
    int start, limit;
    int enough; /* the least bandwidth that comes within 5% of the limit, or NONE */
};

struct sweep_findings {
    name_list mappings;    /* the distinct ones of the grid, as they first appear */
    const int *mapping_of; /* by point of the grid, or NONE */
    LIST(struct mapping_change) changes;
    LIST(struct saturation) saturations;
    int_list front; /* the points that no other beats in both cost and latency, the cheapest first */
    bool has_cost;  /* some point does */
    double target_s;
    int cheapest; /* of the points that meet the target, or NONE */
};

/* `target_s` is NaN for none. A sweep with points still to do has only its mappings listed. */
struct sweep_findings sweep_find(const struct sweep *sweep, double target_s, struct arena *arena);
