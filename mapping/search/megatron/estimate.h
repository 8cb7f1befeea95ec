/* Estimates a parallel configuration's step time and peak memory in closed form, without lowering it. */
#pragma once

#include "mapping/search/megatron/rates.h"

struct config_estimate {
    double step_s;
    int64_t peak_bytes;
};

/* `workload` is at the whole batch. */
struct config_estimate estimate_config(const struct parallel *parallel, const struct config_profile *profile,
                                       const struct layout_rates *rates,
                                       const struct run_settings *run_settings,
                                       const struct workload *workload, struct arena *scratch);
