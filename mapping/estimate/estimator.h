/* State and helpers that estimate.c and selection.c share. */
#pragma once

#include "mapping/estimate/estimate.h"
#include "mapping/estimate/profile.h"

struct handover {
    int held, wanted; /* numbers of layouts; `held` counts from 1, so a zeroed entry matches nothing */
    int from_set, to_set;
    double time_s;
};

struct estimator {
    const struct unit_graph *graph;
    const struct platform *platform;
    bool overlap;
    int64_t most_transfers; /* of a hand-over */
    struct profiler profiler;
    struct load *load;
    int64_t *assigned_bytes; /* by member; zero between hand-overs */
    description words;
    struct table known_sets, known_choices;
    LIST(int_list) sets;
    LIST(struct set_traits) set_traits;
    LIST(const struct choice *) choices;
    struct handover *handovers;
    double *network_times_s; /* by design; 0 until it is asked for */
    struct arena *arena;
    struct arena scratch;
};

static inline bool is_resident(const struct choice *choice, int slot)
{
    return slot > 0 || choice->sharding.weights == WEIGHTS_RESIDENT;
}

/* Returns how long the slot's layer occupies its accelerators. */
double slot_compute_s(const struct estimator *estimator, const struct choice *choice, int slot,
                      const int *designs);

double edge_tensor_s(struct estimator *estimator, struct edge_tensor tensor, const struct choice *from,
                     const struct choice *to);
