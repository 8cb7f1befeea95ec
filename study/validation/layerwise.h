/* The tasks of an accelerator that runs a network layer by layer out of a DRAM, as an FPGA overlay does. */
#pragma once

#include "sim/tasks/graph.h"

/* Returns one run of the workload on `accelerator`, in the first design that it offers. It fails if that
 * design does not run some layer. On a platform without a store, only the compute is left. */
const struct task_graph *layerwise_graph(const struct workload *workload, const struct platform *platform,
                                         int accelerator, struct arena *arena, struct error *error);
