/* How the short form cuts each layer among the data and tensor ranks, and which layers it recomputes. */
#pragma once

#include "mapping/parallel/blocks.h"
#include "mapping/parallel/parallel.h"

/* Gives an assignment for each layer of one micro-batch's `workload`, or NULL. Views are left out; the set of
 * any other layer is its pipeline rank. `parallel` has no count left 0, and no more stages than blocks. */
struct assignment *parallel_assign(const struct parallel *parallel, const struct workload *workload,
                                   const struct blocks *blocks, struct place place, struct arena *arena,
                                   struct error *error);

/* The first block of a stage. Earlier stages take what is left over, as the last has the head. */
int parallel_first_block(const struct parallel *parallel, const struct blocks *blocks, int stage);
