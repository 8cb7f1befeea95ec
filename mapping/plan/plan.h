/* A mapping worked out in full: where every shard runs, and how each tensor gets to its readers. Traffic is
 * derived, never declared: what a shard needs and does not hold is sent by whoever does. Memory and the task
 * graph are both read off the plan. */
#pragma once

#include "mapping/plan/layer_shards.h"
#include "mapping/schedule/stage.h"

/* One node's need of part of a tensor, and what meets it. */
struct demand {
    int node;
    struct region region;
    int layer; /* that reads it; NONE for the host's need of an output, or a store's of what is spilled */
    int input;
    int own_shard; /* the producer's shard on this node, if it holds some of the region; or NONE */
    int_list moves;
    int_list gathers;
};

struct move {
    int from; /* NONE for what is there beforehand: resident weights, and inputs where there is no host */
    int to;
    int holder; /* the producer's shard on `from`, or NONE */
    int reader; /* the first layer that needs it, or NONE */
    struct region region;
};

/* A ring all-gather. Each member first needs its own slice. */
struct gather {
    int_list members;
    int_list slices; /* demands */
    struct region region;
};

/* Part of a weight, with all the accelerators that hold it: they must add up their gradients. */
struct weight_part {
    struct region region;
    int_list members;
};

struct tensor_traffic {
    LIST(struct demand) demands;
    LIST(struct move) moves;
    LIST(struct gather) gathers;
    LIST(struct weight_part) weight_parts; /* of a weight, in training */
};

struct shard_id {
    int layer, shard;
};

struct placement {
    struct layer_shards shards; /* with no shards for a transparent view */
    const int *accelerators;    /* by member */
    int prototype;              /* the first layer that is alike and is spread alike */
    /* These two are by shard and then input, in that tensor's flow. What a shard loads from its store has no
     * demand of its own: streamed weights are there already, and a spilled activation is demanded there. */
    int *demands, *spills;
    /* By shard, if it loads anything: whose end frees the buffer; or layer NONE. */
    struct shard_id *gates;
};

/* Of one micro-batch. */
struct plan {
    const struct mapping *mapping;
    const struct workload *workload; /* at the micro-batch's size */
    const struct staging *staging;
    const struct plan *next;        /* of the second wave, or NULL */
    struct placement *placements;   /* by layer */
    struct tensor_traffic *traffic; /* by tensor */
};

/* NULL, with an ERROR_INPUT at the mapping's place, if it is too large: see plan_size.h. */
struct plan *plan_create(const struct mapping *mapping, struct arena *arena, struct error *error);

/* Whether what the layer reads of the tensor waits in its store. */
bool plan_spills(const struct plan *plan, int layer, const struct tensor *tensor);

/* In training, by accelerator: the bytes of the weights that it holds, or of its share among their holders.
 */
const int64_t *plan_weight_bytes(const struct plan *plan, bool are_shared, struct arena *arena);

static inline int shard_accelerator(const struct placement *placement, int shard)
{
    return placement->accelerators[placement->shards.items[shard].member];
}

static inline int shard_demand(const struct placement *placement, int shard, int input)
{
    return placement->demands[shard * placement->shards.layer->inputs.count + input];
}

/* The rule for choosing among several holders of a piece: the fewest hops, then the fewest bytes assigned,
 * then the first. `nodes` and `assigned_bytes` are indexed by the items of `holders`, one of which is
 * returned. */
int nearest_holder(const struct platform *platform, int_list holders, const int *nodes,
                   const int64_t *assigned_bytes, int receiver);

/* Fills in the rest of the flows, whose demands are all there. False if that takes over `most_moves`. */
bool plan_route_traffic(struct plan *plan, int64_t most_moves, struct arena *arena);
