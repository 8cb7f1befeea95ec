/* The checker. It shares nothing with the plan or the lowering: from the workload, the task graph and what
 * each task claims to be, it proves that
 *   - the shards tile each nest exactly once, declared replicas aside, and take their design's time;
 *   - all that a task reads or sends has reached its node, complete, through tasks that it waits for;
 *   - every transfer and collective carries as many bytes as it claims, and the outputs reach the host;
 *   - in training, every gradient reaches all the shards that made its tensor, and every holder of a weight
 * updates it only after all micro-batches' gradients have been added up. A search exploits any hole in the
 * lowering; this stops it. */
#pragma once

#include "mapping/lower/lower.h"

/* A failure is a fault of ours, so an ERROR_SYSTEM. */
bool lowered_check(const struct lowered *lowered, struct error *error);
