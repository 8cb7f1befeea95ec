/* A batch of one sample cannot be cut into micro-batches, so its layers overlap little. This bounds its
 * latency by adding up the layers' delays along a path, and the work on the two sides of a barrier. */
#pragma once

#include "mapping/bound/work.h"

/* Returns the least bound over `work->choices`, or 0 if it does not apply. `work` has the forward pass. */
double one_sample_bound_s(const struct workload *workload, const struct platform *platform,
                          const struct work_bound *work, struct arena *arena);
