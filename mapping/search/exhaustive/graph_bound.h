/* Lower bounds on the replay of a task graph, which hold however flows share links and tasks queue. */
#pragma once

#include "sim/tasks/graph.h"

/* For a graph whose blocks run once, whose collectives are rings, and whose tasks come after those that they
 * wait for. */
double graph_bound_s(const struct task_graph *graph, const struct platform *platform, struct arena *arena);

double ring_bound_s(const struct collective *ring, const struct platform *platform);
double transfer_bound_s(const struct platform *platform, int from, int to, int64_t bytes);
