/* The times of communication and of the update, for one layout of ranks. */
#pragma once

#include "mapping/search/megatron/profile.h"

enum weight_collective { WEIGHTS_ALL_REDUCE, WEIGHTS_SCATTER, WEIGHTS_GATHER, WEIGHT_COLLECTIVE_COUNT };

/* Among the ranks that hold the same weights, while the others do the same. */
struct weight_rates {
    double s_per_byte[WEIGHT_COLLECTIVE_COUNT]; /* of weights, or of their gradients for each such byte */
    int sharers;                                /* among which ZeRO partitions them */
};

struct layout_rates {
    double handover_s, handover_s_per_byte; /* of a rank's slice, on average over the pipeline */
    struct weight_rates dense, experts;
    double tied_s_per_byte; /* between the first stage and the last */
    double update_s_per_byte;
    const struct stack *stack;
    int64_t memory_bytes; /* the least that a search may use of any accelerator in use */
};

/* Reads only the ranks and `zero_group` of the configuration, and only the profile's weights. */
struct layout_rates layout_rates_of(struct config_profiler *profiler, const struct parallel *parallel,
                                    const struct config_profile *profile,
                                    const struct run_settings *run_settings, const struct workload *workload);
