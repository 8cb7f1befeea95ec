/* Chakra execution traces, one file a rank, lowered to a task graph. Rank r runs on accelerator r. */
#pragma once

#include "sim/tasks/graph.h"

struct trace_options {
    const char *system_path; /* ASTRA-sim's system file, or NULL */
    const char *groups_path; /* its file of communicator groups, or NULL */
};

/* A task's origin is its rank. A collective is one task for all its members, with the name, the rank and the
 * node of the lowest. */
struct trace {
    const char *name;
    struct task_graph *graph;
    int rank_count;
    LIST(uint64_t) node_ids; /* by task */
    name_list notes;         /* what the files ask for and the replay does not model */
};

/* Whether `path` is a rank's file; the second also takes the prefix of such files. */
bool trace_file_recognise(const char *path);
bool trace_recognise(const char *path);

struct trace *trace_read(const char *path, const struct trace_options *options,
                         const struct platform *platform, struct arena *arena, struct error *error);

/* As "rank 3 node 17 (matmul)". */
const char *trace_task_label(const struct trace *trace, int task, struct arena *arena);
