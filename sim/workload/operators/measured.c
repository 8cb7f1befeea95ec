/* Builds a layer that is known only by its times and sizes. They are stated for the file's batch and grow
 * with the batch. The output has one opaque element for each sample. */
#include <inttypes.h>

#include "sim/base/number.h"
#include "sim/workload/operators/operators.h"

/* This equals the task graph's limit on the time of a task. */
#define LONGEST_S 1e12

struct measured {
    double forward_s, backward_s;
    int64_t weight_bytes, output_bytes;
};

static const struct key measured_keys[] = {
    {"forward", KEY_TIME, offsetof(struct measured, forward_s), .required = true},
    {"backward", KEY_TIME, offsetof(struct measured, backward_s)},
    {"weights", KEY_SIZE, offsetof(struct measured, weight_bytes)},
    {"output", KEY_SIZE, offsetof(struct measured, output_bytes), .required = true},
    {0},
};

static void add_inputs(struct layer_builder *builder)
{
    for (int i = 0; i < builder->sources.count; i++) {
        const struct shape *shape = &builder->shapes[i];
        struct axis *axes = NEW_ARRAY(builder->arena, struct axis, shape->rank);
        for (int axis = 0; axis < shape->rank; axis++)
            axes[axis] = axis_whole(shape->sizes[axis]);
        int tensor = builder->sources.items[i];
        if (shape->sizes[0] == builder->workload->batch &&
            builder->workload->tensors.items[tensor].kind != TENSOR_WEIGHT)
            axes[0] = axis_following(0);
        PUSH(builder->arena, &builder->layer->inputs, (struct operand){tensor, *shape, axes});
    }
}

static bool check_time(const struct layer_builder *builder, const char *key, double time_s)
{
    return time_s <= LONGEST_S ||
           REFUSE(builder, key, "its %s time is too long; keep it to %g s a batch", key, LONGEST_S);
}

bool build_measured(struct layer_builder *builder)
{
    struct measured measured = {0};
    if (!builder_read_keys(builder, measured_keys, &measured))
        return false;
    /* By default the backward pass takes twice as long, as a product's is two products. */
    if (!setting_find(builder->setting, "backward"))
        measured.backward_s = 2 * measured.forward_s;
    int64_t batch = builder->workload->batch;
    int64_t whole_batches = 0;
    int64_t output_bytes = share_of(measured.output_bytes, batch % builder->file_batch, builder->file_batch);
    if (!checked_multiply(measured.output_bytes, batch / builder->file_batch, &whole_batches) ||
        !checked_add(output_bytes, whole_batches, &output_bytes))
        return REFUSE(builder, "output", "its output is too large at a batch of %" PRId64 "; lower the batch",
                      batch);

    struct layer *layer = builder->layer;
    double scale = (double)batch / (double)builder->file_batch;
    layer->work = WORK_MEASURED;
    layer->forward_s = measured.forward_s * scale;
    layer->backward_s = measured.backward_s * scale;
    if (!check_time(builder, "forward", layer->forward_s) ||
        !check_time(builder, "backward", layer->backward_s))
        return false;
    builder_add_dimension(builder, "N", batch, DIMENSION_PARALLEL, ROLE_BATCH);
    add_inputs(builder);
    return (measured.weight_bytes == 0 || builder_add_opaque_weight(builder, measured.weight_bytes)) &&
           builder_add_opaque_output(builder, output_bytes);
}
