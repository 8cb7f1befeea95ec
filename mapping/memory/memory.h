/* Computes each accelerator's peak memory from the plan, without a replay, and says whether a mapping
 * fits. */
#pragma once

#include "mapping/mapping.h"

struct plan;

/* One accelerator at its peak. The parts add up to `peak_bytes`. */
struct memory_use {
    int64_t peak_bytes;
    int64_t weight_bytes;     /* resident */
    int64_t activation_bytes; /* inputs and outputs too */
    int64_t buffer_bytes;   /* streamed weights, shared shards in transit, partial sums, a stack's overhead */
    int64_t gradient_bytes; /* of the weights */
    int64_t optimizer_bytes;
    int microbatches; /* in training: the most whose activations it holds at once, counting each stage */
    int layer;        /* that runs at the peak, or NONE on an accelerator that holds nothing */
    /* In inference: the tensor that takes the most at the peak. If that is 0 bytes, there is none. */
    int largest_tensor;
    int64_t largest_bytes;
};

/* Uses are indexed by node. They cover the accelerators and reach to the last memory; of those nodes, only
 * the ones with a capacity use any. */
static inline int memory_use_count(const struct platform *platform)
{
    return platform->memories.count > 0 ? platform->memories.items[platform->memories.count - 1] + 1
                                        : platform->accelerator_count;
}

/* Each returns the uses of the plan. The first calls whichever of the others suits the mapping. */
const struct memory_use *memory_measure(const struct plan *plan, struct arena *arena);

const struct memory_use *memory_measure_inference(const struct plan *plan, struct arena *arena);
const struct memory_use *memory_measure_training(const struct plan *plan, struct arena *arena);

/* Returns the node's capacity less a share of it, the headroom, that is to stay free. */
static inline int64_t memory_room_bytes(const struct platform *platform, int node, double headroom)
{
    const int64_t capacity = platform->nodes.items[node].memory_bytes;
    return capacity - (int64_t)(headroom * (double)capacity);
}

/* Fails with an ERROR_NO_ANSWER that names the node that is furthest over, the layer and the bytes. */
bool memory_fits(const struct mapping *mapping, const struct memory_use *uses, double headroom,
                 struct error *error);

/* Returns the bytes by which the worst node is over its capacity. If all fit, it is zero or less, and that of
 * an accelerator. */
int64_t memory_excess(const struct platform *platform, const struct memory_use *uses, double headroom,
                      int *node);

/* Returns the accelerator whose peak is the largest share of its memory. Results report that peak. */
int memory_fullest(const struct platform *platform, const struct memory_use *uses);
