/* Orders the nodes of one rank: by their dependencies, and by the CUDA streams that they run on. */
#pragma once

#include "sim/tasks/chakra/lowering.h"

struct rank_node {
    int task;
    bool has_stream;
    int64_t stream;
    double launch_s; /* its time on the CPU, by which it delays the kernels that are launched after it */
};

/* Both ends are positions in the file. */
struct rank_edge {
    int before, after;
    bool is_control;
};

struct rank_graph {
    LIST(struct rank_node) nodes;
    LIST(struct rank_edge) edges;
};

/* Adds the rank's dependencies to the trace. Cycles of data dependencies stay, for a later check to report.
 */
void rank_graph_order(struct rank_graph *rank, struct lowering *lowering);
