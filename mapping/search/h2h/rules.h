/* How H2H times a placement, as its authors' code does. It sees a network as chains of units. A unit occupies
 * its accelerator while it fetches its weights and its input from the backing store, computes, and sends its
 * output back. Links are never shared.
 *
 * The adapted rules are nearer to a replay. Tensors have their true sizes. With locality they take the
 * platform's routes, and travel while the accelerators compute. */
#pragma once

#include "mapping/search/method.h"

struct h2h_unit {
    int parent;          /* the unit that makes its first input, or NONE */
    int_list neighbours; /* the units that it reads, the parent first, and then those that read it */
    int64_t input_bytes, output_bytes; /* as H2H charges them */
    struct work work;                  /* of its first layer */
    const double *compute_s;           /* by design */
};

const struct h2h_unit *h2h_units_of(const struct search *search);

/* Units on accelerators, in order. */
struct h2h_placement {
    const struct search *search;
    const struct h2h_unit *units;
    bool is_adapted;
    int *designs;         /* by accelerator */
    int *places;          /* by unit: an accelerator, or NONE */
    int *previous, *next; /* by unit: its neighbours in its accelerator's order, or NONE */
    bool *is_resident;    /* by unit: whether its weights stay on its accelerator */
    bool has_locality;    /* a unit that runs right after its parent gets its input with no transfer */
};

/* Returns the time for which a placed unit occupies its accelerator. */
double h2h_busy_s(const struct h2h_placement *placement, int unit);

struct h2h_schedule {
    double makespan_s; /* infinite if the orders contradict the dependencies */
    double summed_ends_s;
    double energy_j;     /* each unit's time at its design's power */
    const double *end_s; /* by layer */
};

/* Each unit starts when the one before it on its accelerator and all that it reads have ended. */
struct h2h_schedule h2h_schedule_of(const struct h2h_placement *placement, struct arena *arena);
