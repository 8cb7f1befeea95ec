/* Bounds how much later a layer's output is complete than its input, on average over their elements. It holds
 * only while an accelerator runs at most one shard of the layer, so not for micro-batches. */
#pragma once

#include "mapping/bound/work.h"

struct grid;

/* Returns NULL if the platform has too many accelerators or designs. */
struct grid *grid_create(const struct workload *workload, const struct platform *platform,
                         choice_list choices, struct arena *arena);

/* Returns that delay for each choice. The layer must read `input` evenly; NULL counts from time 0. */
const double *grid_delays_s(struct grid *grid, const struct layer *layer, const struct operand *input);
