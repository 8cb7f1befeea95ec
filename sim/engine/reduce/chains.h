/* The shortcut that merges chains of compute tasks. See docs/shortcuts.md. */
#pragma once

#include "sim/engine/replay.h"

/* Whether merging is allowed, and the graph repeats enough for it to save more than it costs. */
bool chains_pay(const struct task_graph *graph, const struct replay_options *options);

/* A graph with fewer tasks, whose replay has the same latency, accelerators' times and channels' use. It
 * shares the blocks and orders of `graph`. */
const struct task_graph *chains_merge(const struct task_graph *graph, int accelerator_count,
                                      struct arena *arena);
