/* Estimates a parallel configuration's step time and peak memory in closed form, without lowering it. */
#pragma once

#include "mapping/search/megatron/profile.h"

/* The times of communication and of the update, for one layout of ranks. */
struct layout_rates {
    double handover_s, handover_s_per_byte; /* of a rank's slice, on average over the pipeline */
    /* Of a byte of weights among the data ranks, while the other tensor ranks do the same. */
    double all_reduce_s_per_byte, scatter_s_per_byte, gather_s_per_byte;
    double tied_s_per_byte; /* between the first stage and the last */
    double update_s_per_byte;
    int64_t memory_bytes; /* the least of any accelerator in use */
};

/* Reads only `data`, `tensor` and `pipeline` of the configuration, and only the profile's weights. */
struct layout_rates layout_rates_of(struct config_profiler *profiler, const struct parallel *parallel,
                                    const struct config_profile *profile,
                                    const struct run_settings *run_settings, const struct workload *workload);

struct config_estimate {
    double step_s;
    int64_t peak_bytes;
};

/* `workload` is at the whole batch. */
struct config_estimate estimate_config(const struct parallel *parallel, const struct config_profile *profile,
                                       const struct layout_rates *rates,
                                       const struct run_settings *run_settings,
                                       const struct workload *workload, struct arena *scratch);
