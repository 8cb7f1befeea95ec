/* The backward pass of a tile: the same nest, with the operands' roles turned. */
#pragma once

#include "sim/workload/nest.h"

/* A product gives the gradient of each factor that has one by a product as large. Other work is one pass. */
struct gradient_work {
    struct work parts[2];
    int count;
};

struct gradient_work work_turned(const struct workload *workload, const struct work *forward);

/* The two parts of a plain product: the gradients of its data and of its weights. */
struct work first_factor_work(const struct work *forward);
struct work second_factor_work(const struct work *forward);

/* What a host issues for one pass through the layer. A measured layer's time includes the host's. */
static inline int layer_operator_count(const struct layer *layer, bool is_backward)
{
    if (layer->work == WORK_VIEW || layer->work == WORK_MEASURED)
        return 0;
    return is_backward && layer->work == WORK_MACS ? 2 : 1;
}
