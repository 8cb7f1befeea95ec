/* Derives the work of a tile's backward pass, which is the same nest with the operands' roles exchanged. */
#pragma once

#include "sim/workload/nest.h"

/* A product has one part for each factor that has a gradient, each as large as itself. Other work has one. */
struct gradient_work {
    struct work parts[2];
    int count;
};

struct gradient_work work_backward(const struct workload *workload, const struct work *forward);

/* Return the two parts of a plain product: the gradient of its data, and the gradient of its weights. */
struct work first_factor_work(const struct work *forward);
struct work second_factor_work(const struct work *forward);

/* Returns how many operators the host issues for one pass. A measured layer's time includes the host's. */
static inline int layer_operator_count(const struct layer *layer, bool is_backward)
{
    if (layer->work == WORK_VIEW || layer->work == WORK_MEASURED)
        return 0;
    return is_backward && layer->work == WORK_MACS ? 2 : 1;
}
