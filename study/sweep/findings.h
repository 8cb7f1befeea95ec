/* What a whole sweep shows. Points are named by their numbers. */
#pragma once

#include "study/sweep/front.h"

/* Neighbours along an axis whose best mappings, of all methods, differ. */
struct mapping_change {
    int axis;
    int from, to;
};

/* A line along an axis of bandwidths. */
struct saturation {
    int axis;
    int start, unlimited;
    int enough; /* the least bandwidth that comes within 5% of unlimited, or NONE */
};

struct sweep_findings {
    name_list mappings;    /* the distinct ones of the grid, as they first appear */
    const int *mapping_of; /* by point of the grid, or NONE */
    LIST(struct mapping_change) changes;
    LIST(struct saturation) saturations;
    struct front_choice front_choice;
    int_list front;
    const bool *is_on_front; /* by point of the grid */
    bool has_cost;           /* some point does */
    double target_s;
    int cheapest; /* of the points that meet the target, or NONE */
};

/* `target_s` is NaN for none. A sweep with points still to do has only its mappings listed. */
struct sweep_findings sweep_find(const struct sweep *sweep, struct front_choice front_choice, double target_s,
                                 struct arena *arena);
