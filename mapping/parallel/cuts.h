/* How the short form cuts each layer among its ranks, and which layers it recomputes. */
#pragma once

#include "mapping/blocks.h"
#include "mapping/parallel/parallel.h"

/* Returns an assignment for each layer of one micro-batch's `workload`, or NULL. Views get no set; any other
 * layer's set is its pipeline rank. No count in `parallel` may be 0, nor may stages outnumber blocks. With
 * `regathers`, products drop the sequence that they gather. */
struct assignment *parallel_assign(const struct parallel *parallel, const struct workload *workload,
                                   const struct blocks *blocks, bool regathers, struct place place,
                                   struct arena *arena, struct error *error);

/* Adds an even cut to a list, unless it has one part. It merges with the last if that has its dimension. */
void cuts_append(struct cut *cuts, int *count, int dimension, int64_t parts);
