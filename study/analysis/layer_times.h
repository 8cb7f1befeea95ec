/* Which layers a latency is spent on. */
#pragma once

#include "study/analysis/critical_path.h"

struct layer_time {
    double compute_s, traffic_s; /* on the critical path */
    /* Where to look for the layer: its longest stretch on that path, or else its first run. */
    double start_s, end_s;
};

/* The layer that a task of the mapping counts for: the listed one that its own layer follows. Tasks that
 * serve no layer, such as the optimizer's step, count for one more, after the workload's last. */
int charged_layer(const struct evaluation *evaluation, const struct task *task);

/* By charged layer. The times on the path add up to the latency. `path` is that of `timeline`. */
const struct layer_time *layer_times_of(const struct evaluation *evaluation, const struct timeline *timeline,
                                        const struct critical_path *path, struct arena *arena);
