/* What the orders and dependencies of a graph prove about the sequence of each accelerator's tasks. */
#pragma once

#include "sim/tasks/graph.h"

struct precedence {
    bool *is_implied; /* by wait: all of these together can go, and no task becomes ready earlier */
    int *previous;    /* by task: a compute task that no other can follow on its accelerator; or NONE */
};

struct precedence precedence_find(const struct task_graph *graph, struct dependency_index waits,
                                  int accelerator_count, struct arena *arena);
