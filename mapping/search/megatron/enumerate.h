/* Lists the parallel configurations (see parallel.h) of a training step, and estimates each. */
#pragma once

#include "mapping/search/megatron/estimate.h"

struct estimated_config {
    struct parallel parallel;
    struct config_estimate estimate;
    int64_t excess_bytes; /* by the estimate; zero or less if it fits */
};

typedef LIST(struct estimated_config) config_list;

/* Returns the configurations whose estimate is within `tolerance` times the best that fits, and last the one
 * that needs least memory. Those slightly over memory are listed too, as estimates err. `design_name` goes
 * into each, and `design` times it. */
config_list configs_enumerate(const struct workload *workload, const struct platform *platform,
                              const struct run_settings *run_settings, const struct design *design,
                              const char *design_name, double tolerance, struct arena *arena);
