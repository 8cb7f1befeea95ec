/* Sees work with MACs as one matrix product for each group: m x k inputs by k x n weights. */
#pragma once

#include "sim/workload/nest.h"

struct product {
    double m; /* positions of the output, in all samples */
    double n; /* output channels */
    double k; /* MACs for each output */
};

static inline struct product product_of(const struct work *work)
{
    const int64_t *extents = work->extents;
    return (struct product){(double)extents[ROLE_BATCH] * (double)extents[ROLE_ROW] *
                                (double)extents[ROLE_COLUMN],
                            (double)extents[ROLE_OUT_CHANNEL],
                            (double)extents[ROLE_IN_CHANNEL] * (double)extents[ROLE_KERNEL_ROW] *
                                (double)extents[ROLE_KERNEL_COLUMN]};
}
