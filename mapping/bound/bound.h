/* Lower bounds on the latency of any mapping of a workload on a platform: for inference, and for training. */
#pragma once

#include "mapping/mapping.h"

double latency_bound_s(const struct workload *workload, const struct platform *platform);

double training_bound_s(const struct workload *workload, const struct platform *platform);
