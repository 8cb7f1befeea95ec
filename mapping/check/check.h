/* The checker verifies a lowered task graph, because a search would exploit any fault in the lowering. From
 * the workload, the mapping, the tasks, their dependencies and their origins, it proves that:
 *   - the shards tile each layer's nest exactly once, replicas aside, and a listed layer has the replicas
 *     that it declares;
 *   - each shard takes its design's time, or at least that where the design has a dispatch time;
 *   - all that a task reads or sends has reached its node, fully summed, through tasks that it waits for;
 *   - each transfer and collective carries the bytes of the data that it names (statistics: at least those);
 *   - every output is complete, and on the host if there is one;
 *   - in training, each gradient reaches all the shards that made its tensor, and each holder of a weight
 *     updates it only after the gradients of all holders and micro-batches have been added up.
 *
 * It is not wholly independent. It reads none of the plan's traffic, but it shares with the lowering the
 * geometry (the regions, bytes and work of a tile, and views), the designs' times, and the segments to
 * recompute. A fault in those is in both, and passes.
 *
 * It does not see the order of tasks: neither the schedule of an accelerator nor waits between successive
 * micro-batches. It does not see memory: neither peaks nor whether a buffer is free. Nor does it prove that
 * the cuts and accelerators are those that the mapping asks for, that no traffic is needless, that no
 * gradient is added twice, or that the optimizer's step takes the right time. */
#pragma once

#include "mapping/lower/lower.h"

/* A failure is a bug in marsim, and so an ERROR_SYSTEM. */
bool lowered_check(const struct lowered *lowered, struct error *error);
