/* Speeds up a replay by merging chains: compute tasks that always run back to back on one accelerator. */
#pragma once

#include "sim/engine/replay.h"

/* Whether merging is allowed, and the graph repeats enough for it to save more than it costs. */
bool chains_pay(const struct task_graph *graph, const struct replay_options *options);

/* Returns a graph whose replay has the same latency and use of accelerators and channels, with fewer tasks.
 * It shares the blocks and orders of `graph`. In messages, a chain has the name of its first task. */
const struct task_graph *chains_merge(const struct task_graph *graph, int accelerator_count,
                                      struct arena *arena);
