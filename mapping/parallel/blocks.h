/* The blocks of a network: what a pipeline deals out, and full recomputation runs again. */
#pragma once

#include "sim/workload/workload.h"

struct blocks {
    int count;         /* 1 or more */
    const int *bounds; /* block b is the layers from bounds[b] up to bounds[b + 1] */
    bool are_repeats;  /* they are alike, and few products are outside them */
};

/* Found from the graph, not from names. A network with no repeats is cut wherever one tensor is all that
 * passes, into blocks that each have a product. */
struct blocks blocks_find(const struct workload *workload, struct arena *arena);

/* The tokens of the whole batch; NaN unless the blocks work on a sequence. */
double batch_tokens(const struct workload *workload, struct arena *arena);

/* The tensor behind any views. */
int tensor_behind_views(const struct workload *workload, int tensor);
