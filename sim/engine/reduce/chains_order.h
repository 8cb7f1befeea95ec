/* Finds what a graph's orders and dependencies prove about the sequence of each accelerator's tasks. */
#pragma once

#include "sim/tasks/graph.h"

struct precedence {
    bool *is_implied; /* by wait: if all such waits are dropped, no task becomes ready earlier */
    int *previous;    /* by task: the compute task that always runs just before it there, or NONE */
};

struct precedence precedence_find(const struct task_graph *graph, struct dependency_index waits,
                                  int accelerator_count, struct arena *arena);
