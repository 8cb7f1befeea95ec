/* Reads and writes task graphs as JSON. A graph that is written and read back replays to the same bits. */
#pragma once

#include "sim/tasks/graph.h"

/* Refuses a dependency cycle, naming its tasks. */
struct task_graph *task_graph_read(const char *path, const struct platform *platform, struct arena *arena,
                                   struct error *error);

/* Replaces the file whole or not at all. The graph has no delays, locks, overheads or streamed transfers, for
 * which the format has no keys. */
bool task_graph_write(const struct task_graph *graph, const struct platform *platform, const char *path,
                      struct error *error);
