/* A latency that no mapping can beat. */
#pragma once

#include "mapping/mapping.h"

double latency_bound_s(const struct workload *workload, const struct platform *platform);

/* The same for a training step. */
double training_bound_s(const struct workload *workload, const struct platform *platform);
