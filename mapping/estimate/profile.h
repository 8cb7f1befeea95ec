/* A profile is the summary of a layer's shards that the estimate needs: their times, memory, tensor layouts
 * and rings. It names members of a set, not accelerators, and is made once for each kind of layer and cut. */
#pragma once

#include "mapping/estimate/units.h"
#include "mapping/identity.h"

/* Members that hold, or need, the same region. */
struct layout_part {
    struct region region;
    int64_t bytes;
    int_list members;
};

/* Which members of a set hold, or need, each region of a tensor. Equal layouts are one object. */
struct tensor_layout {
    int number;
    const struct tensor *tensor; /* any one of the tensors with this layout */
    LIST(struct layout_part) parts;
};

/* Members that send `bytes` to the next of them at each of `steps` steps. */
struct ring_traffic {
    int_list members;
    int64_t bytes;
    int steps;
};

typedef LIST(struct ring_traffic) ring_list;

/* A shard's load of its weights, if they are streamed. */
struct weight_load {
    int shard;
    bool is_same_piece; /* as the load before */
};

struct profile {
    const struct device_mesh *held;
    const struct tensor_layout *output;
    const struct tensor_layout **inputs; /* NULL for a weight */
    int_list members;                    /* those with a shard */
    const double *times_s;               /* by design, then shard: all phases together */
    const double *energies_j;            /* likewise, beyond standing power; NULL unless they are wanted */
    bool is_free;                        /* on every design */
    int phase_count;
    ring_list passes, reductions, statistics;
    ring_list syncs;     /* in training: one of the two halves of the all-reduce of a gradient bucket */
    double bucket_share; /* how much of that bucket its own weights are */
    const int64_t *weight_bytes; /* by shard, if they are resident */
    const int64_t *load_bytes;   /* by shard, if they are streamed */
    LIST(struct weight_load) weight_loads;
    int64_t buffer_bytes; /* the most that a shard needs beside its weights */
};

/* Caches profiles. Set the first four fields, and zero the rest. */
struct profiler {
    const struct unit_graph *graph;
    const struct platform *platform;
    struct arena *arena;
    bool adds_backward;
    bool wants_energy;
    struct arena scratch; /* the owner frees it */
    description words;
    struct table known_profiles, known_layouts, known_regions;
    LIST(const struct profile *) profiles;
    LIST(const struct tensor_layout *) layouts;
    LIST(struct region) regions;
};

const struct profile *profile_of(struct profiler *profiler, int layer, const struct sharding *sharding,
                                 const struct device_mesh *mesh);
