/* State and helpers that the files of the estimate share. */
#pragma once

#include <math.h>

#include "mapping/estimate/estimate.h"
#include "mapping/estimate/profile.h"

/* A fixed, direct-mapped cache: a search meets millions of hand-overs, and most only for a while. */
enum { HANDOVER_CACHE_SIZE = 1 << 18 };

struct handover {
    int held, wanted; /* numbers of layouts; `held` counts from 1, so a zeroed entry matches nothing */
    int from_set, to_set;
    double time_s, energy_j;
};

struct estimator {
    const struct unit_graph *graph;
    const struct platform *platform;
    bool overlap, streams_all;
    double s_per_j;
    double spent_j;         /* a meter, to which all traffic that is estimated adds */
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
    return slot > 0 ? !choice->streams_all : choice->sharding.weights == WEIGHTS_RESIDENT;
}

/* Returns how long the slot's layer occupies its accelerators. */
double slot_compute_s(const struct estimator *estimator, const struct choice *choice, int slot,
                      const int *designs);

/* Returns the part of a unit's traffic that passes while its other tiles are computed. */
static inline double hidden_by_tiles_s(const struct choice *choice, double compute_s, double traffic_s)
{
    return choice->tile_slowdowns
               ? fmin(compute_s, traffic_s) * (1 - 1.0 / sharding_tile_count(&choice->sharding))
               : 0;
}

/* Returns the time of the slot's reductions, loads and stores, and of its hand-overs within the unit. */
double slot_traffic_s(struct estimator *estimator, int unit, const struct choice *choice, int slot);

/* Returns the time to load the weights of the unit's first layer, with no other traffic. */
double streamed_weights_s(struct estimator *estimator, int unit, const struct choice *choice);

/* Time rings whose members are indices into `nodes`. Those that reduce take the algorithm of the platform's
 * collective library, if it has one. */
double rings_time_s(struct estimator *estimator, ring_list rings, const int *nodes);
double reductions_time_s(struct estimator *estimator, ring_list rings, const int *nodes);

double edge_tensor_s(struct estimator *estimator, struct edge_tensor tensor, const struct choice *from,
                     const struct choice *to);
