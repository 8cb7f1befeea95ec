/* How the short form cuts each layer among the data and tensor ranks, and which layers it recomputes. */
#pragma once

#include "mapping/parallel/blocks.h"
#include "mapping/parallel/parallel.h"

/* Returns an assignment for each layer of one micro-batch's `workload`, or NULL. Views get no set; any other
 * layer's set is its pipeline rank. No count in `parallel` may be 0, nor may stages outnumber blocks. */
struct assignment *parallel_assign(const struct parallel *parallel, const struct workload *workload,
                                   const struct blocks *blocks, struct place place, struct arena *arena,
                                   struct error *error);

/* Returns a stage's first block. Earlier stages take any extra blocks, as the last has the output head. */
int parallel_first_block(const struct parallel *parallel, const struct blocks *blocks, int stage);
