/* Computes what one micro-batch costs one rank, block by block. Repeated blocks are costed once. */
#pragma once

#include "mapping/parallel/cuts.h"

/* A block, or what comes before or after the blocks. */
struct part_cost {
    double forward_s, backward_s; /* with the collectives of activations, and recomputation */
    int64_t weight_bytes;
    int64_t expert_bytes;                      /* the part of those that the expert ranks share out */
    int64_t kept_bytes;                        /* from the forward visit to the backward one */
    int64_t segment_bytes;                     /* what is recomputed */
    int64_t working_bytes;                     /* the gradients around its largest layer */
    int forward_operators, backward_operators; /* that the host issues */
};

struct config_profile {
    struct part_cost before, after;
    const struct part_cost *blocks;
    int block_count;
    const struct part_cost *usual; /* the first of the blocks that are alike */
    int64_t tied_bytes;            /* of weights that both `before` and `after` hold */
    int64_t handover_bytes;        /* that a rank holds of a block's output */
    int64_t slice_bytes;           /* that it sends to the next stage */
    double gather_s;               /* to all-gather those slices in the next stage */
    LIST(struct part_cost)
    products; /* of the usual block, each with the layers after it; or the block, if ZeRO gathers that */
    int weights_per_block; /* the products' weight matrices; each ends a bucket, if it is large */
    bool is_even;          /* the ranks divide all that they cut in a block */
};

/* Remembers the times of collectives. Zero-initialise all but the first four fields. */
struct config_profiler {
    const struct platform *platform;
    const struct design *design;
    const struct collective_algorithm *algorithm;
    struct arena *arena;
    struct table known;
    LIST(double) times_s;
};

/* Returns `count` accelerators, `stride` apart from the first on. */
int_list strided_ranks(int count, int stride, struct arena *arena);

/* Returns the time of a collective among those same accelerators. */
double profiler_collective_s(struct config_profiler *profiler, enum collective_kind kind, int count,
                             int stride, int64_t bytes);

/* Goes by the ranks of one expert group, or else by those of one data rank. `parallel->data` must be the data
 * ranks among those, and `workload` at their micro-batches together. Returns NULL if the layers cannot be cut
 * so. */
const struct config_profile *profile_config(struct config_profiler *profiler, const struct parallel *parallel,
                                            const struct workload *workload, const struct blocks *blocks);
