/* A plan is a mapping worked out in full: where every shard runs, and how each tensor reaches its readers.
 * Each shard has a demand for a region of each input. What its accelerator does not hold arrives by a move
 * from a holder, or by a ring gather. The memory model and the lowering both work from the plan. */
#pragma once

#include "mapping/plan/layer_shards.h"
#include "mapping/schedule/stage.h"

/* One node's need for part of a tensor, with the moves and gathers that supply it. */
struct demand {
    int node;
    struct region region;
    int layer; /* the reader; NONE for an output sent to the host, or a spill to the backing store */
    int input;
    int last_turn;       /* of the reader: successive turns that need the same region have one demand */
    int_list own_shards; /* the producer's shards on this node that hold some of the region */
    int_list moves;
    int_list gathers;
};

/* A direct transfer of a region of a tensor from one node to another. */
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
    int input;      /* of the layer that asked for it */
    bool is_routed; /* it brings only the tokens that this layer's experts pick, and serves no other */
    bool is_kept;   /* some reader does not gather it again for the backward pass */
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

/* How a shard gets an input that it loads: streamed weights, spilled activations and, if its layer has tiles,
 * the host's inputs. Successive turns that need the same region load it once. */
struct fetch {
    int from;  /* a node; NONE if the input is not loaded */
    int spill; /* of a spilled activation: the store's demand; otherwise NONE */
    int first; /* the shard that loads it */
    int last;  /* in the fetch of that shard: the last one that reads it */
};

struct placement {
    struct layer_shards shards; /* with no shards for a transparent view */
    const int *accelerators;    /* by member */
    int prototype;              /* the first layer of the same kind, sharding and mesh */
    int *steps;                 /* by turn */
    int *demands; /* by shard, then input: an index into that tensor's demands, or NONE if it is loaded */
    /* These are NULL if the layer loads nothing. */
    struct fetch *fetches;  /* by shard, then input */
    struct shard_id *gates; /* by shard: the shard whose end frees the buffer; its layer may be NONE */
};

/* One turn of one layer, on all its members. A transparent view has one too. */
struct step {
    int layer, turn;
};

/* The plan of one micro-batch. */
struct plan {
    const struct mapping *mapping;
    const struct workload *workload; /* at the micro-batch's size */
    const struct staging *staging;
    const struct plan *next;        /* of the second micro-batch group, or NULL */
    struct placement *placements;   /* by layer */
    struct tensor_traffic *traffic; /* by tensor */
    LIST(struct step) steps;        /* each after those that feed it; without tiles, the layers in order */
    bool waits_for_room;            /* see mapping_waits_for_room */
};

/* Returns NULL, with an ERROR_INPUT at the mapping's place, if the plan would be too large: see size.h. */
struct plan *plan_create(const struct mapping *mapping, struct arena *arena, struct error *error);

/* Says whether the tensor is spilled to the backing store until this layer reads it. */
bool plan_spills(const struct plan *plan, int layer, const struct tensor *tensor);

/* Returns the size of the partial sums that a team of the layer's shards combines, in the widest accumulator
 * of their designs. */
int64_t plan_partial_bytes(const struct plan *plan, int layer, int_list team);

/* Returns shard_made_bytes on the design of the shard's accelerator, or what routed experts hold of that. */
int64_t plan_made_bytes(const struct plan *plan, int layer, int shard);

/* Returns what the gather adds to the memory of one member, given by its slice. */
int64_t plan_gathered_bytes(const struct plan *plan, int tensor, const struct gather *gather, int slice);

/* For training. Returns each accelerator's bytes of weights: whole, or its ZeRO share if `are_shared`. */
const int64_t *plan_weight_bytes(const struct plan *plan, bool are_shared, struct arena *arena);

static inline int shard_accelerator(const struct placement *placement, int shard)
{
    return placement->accelerators[placement->shards.items[shard].member];
}

static inline int shard_demand(const struct placement *placement, int shard, int input)
{
    return placement->demands[shard * placement->shards.layer->inputs.count + input];
}

static inline struct fetch *shard_fetch(const struct placement *placement, int shard, int input)
{
    return &placement->fetches[shard * placement->shards.layer->inputs.count + input];
}

static inline int shard_step(const struct placement *placement, int shard)
{
    return placement->steps[placement->shards.items[shard].turn];
}

/* Returns the last turn of the tensor's producer that one of its demands waits for, or NONE. */
int demand_source_turn(const struct plan *plan, int tensor, int index);

/* Returns the holder that sends a piece: the one with the fewest hops, then the fewest bytes assigned, then
 * the first. `nodes` and `assigned_bytes` are indexed by the items of `holders`. */
int nearest_holder(const struct platform *platform, int_list holders, const int *nodes,
                   const int64_t *assigned_bytes, int receiver);

/* Adds the moves and gathers that meet the plan's demands. Returns false if that takes over `most_moves`. */
bool plan_route_traffic(struct plan *plan, int64_t most_moves, struct arena *arena);

/* Puts the turns of all layers in order, once the traffic is routed. */
void plan_order_steps(struct plan *plan, struct arena *arena);
