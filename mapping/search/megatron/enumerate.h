/* Every plan in the short form that is worth an estimate. */
#pragma once

#include "mapping/search/megatron/estimate.h"

struct estimated_config {
    struct parallel parallel;
    struct config_estimate estimate;
    int64_t excess_bytes; /* by the estimate; zero or less if it fits */
};

typedef LIST(struct estimated_config) config_list;

/* The plans for training whose estimate is within `reach` times the best that fits, and of the others the
 * one that needs least memory, last. Plans that miss by a few percent are listed too, as estimates err.
 * `design_name` goes into each, and `design` times it. */
config_list configs_enumerate(const struct workload *workload, const struct platform *platform,
                              const struct run_settings *run_settings, const struct design *design,
                              const char *design_name, double tolerance, struct arena *arena);
