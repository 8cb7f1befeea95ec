/* Divides a network into blocks, such as transformer layers. The short form gives whole blocks to pipeline
 * stages, and recomputes block by block. A "product" here is a layer with MACs, or a measured one. */
#pragma once

#include "sim/workload/workload.h"

struct blocks {
    int count;         /* 1 or more */
    const int *bounds; /* block b is the layers from bounds[b] up to bounds[b + 1] */
    bool are_repeats;  /* they are alike, and few products are outside them */
    int first_alike;   /* of repeats: those before it only begin as the others do, as dense blocks before
                          experts */
};

/* Finds blocks from the graph, not from names. A network with no repeats is cut where at most one tensor is
 * live, into blocks that each have a product. */
struct blocks blocks_find(const struct workload *workload, struct arena *arena);

/* Returns the tokens of the whole batch; NaN unless the blocks work on a sequence. */
double batch_tokens(const struct workload *workload, struct arena *arena);

/* Returns the tokens of a sample, if the first input is tokens [N, S] or vectors [N, S, C]; or else 0. */
int64_t workload_sequence_length(const struct workload *workload);

int tensor_behind_views(const struct workload *workload, int tensor);
