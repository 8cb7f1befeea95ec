/* Lower bounds on the latency of any mapping of a workload on a platform: for inference, and for training. */
#pragma once

#include "mapping/mapping.h"

double latency_bound_s(const struct workload *workload, const struct platform *platform);

double training_bound_s(const struct workload *workload, const struct platform *platform);

/* Returns the bound, in the mapping's mode, for all mappings that keep the designs that this one has chosen.
 * `lower_bound_s` is the bound for any designs, and the result is never below it. */
double design_bound_s(const struct mapping *mapping, double lower_bound_s);
