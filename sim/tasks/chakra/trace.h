/* Lowers a Chakra execution trace, with one file for each rank, to a task graph. Rank r is accelerator r. */
#pragma once

#include "sim/tasks/graph.h"

struct trace_options {
    const char *system_path; /* ASTRA-sim's system file, or NULL */
    const char *groups_path; /* ASTRA-sim's file of communicator groups, or NULL */
};

/* A task's `origin` is its rank. A collective is one task for all its members, and has the name, the rank and
 * the node of the lowest one. */
struct trace {
    const char *name;
    struct task_graph *graph;
    int rank_count;
    LIST(uint64_t) node_ids; /* by task */
    name_list notes;         /* what the files ask for and the replay does not model */
};

/* Whether `path` is a rank's file. trace_recognise also accepts the prefix of such files. */
bool trace_file_recognise(const char *path);
bool trace_recognise(const char *path);

struct trace *trace_read(const char *path, const struct trace_options *options,
                         const struct platform *platform, struct arena *arena, struct error *error);

/* Returns a label for messages, such as "rank 3 node 17 (matmul)". */
const char *trace_task_label(const struct trace *trace, int task, struct arena *arena);
