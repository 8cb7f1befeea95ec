/* How a parallel plan divides the blocks among its stages. */
#pragma once

#include "mapping/blocks.h"
#include "mapping/parallel/parallel.h"

/* Returns a stage's first block. The stages whose size is not stated share the other blocks evenly, and the
 * earlier ones take any extra, as the last has the output head. */
int parallel_first_block(const struct parallel *parallel, int block_count, int stage);

/* States the sizes of the first and the last stage, so that each stage has about the same MACs with weights.
 * The layers before and after the blocks count. It does nothing without a pipeline. */
void parallel_balance_stages(struct parallel *parallel, const struct workload *workload,
                             const struct blocks *blocks);

bool parallel_check_stages(const struct parallel *parallel, const struct workload *workload, int block_count,
                           struct place place, struct error *error);
