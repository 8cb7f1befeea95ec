/* Builds backward work. The gradient of a product's factor is another product, with dimensions in new
 * roles. */
#include "sim/workload/gradient.h"

/* The output's gradient is multiplied by the second factor, and summed over the output's channels. */
struct work first_factor_work(const struct work *forward)
{
    struct work work = *forward;
    work.is_backward = true;
    work.extents[ROLE_OUT_CHANNEL] = forward->extents[ROLE_IN_CHANNEL];
    work.extents[ROLE_IN_CHANNEL] = forward->extents[ROLE_OUT_CHANNEL];
    work.cast_bytes =
        forward->cast_bytes > 0 && forward->routed_bytes == 0 ? forward->output_bytes : forward->cast_bytes;
    return work;
}

/* The output's gradient is multiplied by the first factor, and summed over the batch and all positions. */
struct work second_factor_work(const struct work *forward)
{
    const int64_t *extents = forward->extents;
    struct work work = *forward;
    work.is_backward = true;
    work.is_dense_weight_gradient = extents[ROLE_KERNEL_ROW] * extents[ROLE_KERNEL_COLUMN] > 1 &&
                                    forward->row_stride == 1 && forward->column_stride == 1;
    work.row_stride = work.column_stride = 1;
    work.extents[ROLE_IN_CHANNEL] = extents[ROLE_BATCH] * extents[ROLE_ROW] * extents[ROLE_COLUMN];
    work.extents[ROLE_COLUMN] =
        extents[ROLE_IN_CHANNEL] * extents[ROLE_KERNEL_ROW] * extents[ROLE_KERNEL_COLUMN];
    work.extents[ROLE_BATCH] = work.extents[ROLE_ROW] = 1;
    work.extents[ROLE_KERNEL_ROW] = work.extents[ROLE_KERNEL_COLUMN] = 1;
    work.input_bytes = forward->input_bytes + forward->output_bytes;
    work.output_bytes = work.gradient_bytes = forward->weight_bytes;
    work.weight_bytes = work.cast_bytes = work.routed_bytes = 0;
    return work;
}

/* Attention's backward pass is four products, in two passes over the forward nest. Together they read the
 * inputs, the output and its gradient, and write the inputs' gradients. */
static struct gradient_work attention_work(const struct work *forward)
{
    struct work pass = *forward;
    pass.is_backward = true;
    return (struct gradient_work){{pass, pass}, 2};
}

struct gradient_work work_backward(const struct workload *workload, const struct work *forward)
{
    const struct layer *layer = forward->layer;
    const struct tensor *tensors = workload->tensors.items;
    struct gradient_work backward = {0};
    if (!tensors[layer->output.tensor].has_gradient)
        return backward;
    if (layer->work != WORK_MACS) {
        /* The backward pass reads the inputs again with the output's gradient, and writes their gradients. */
        backward = (struct gradient_work){{*forward}, 1};
        backward.parts[0].is_backward = true;
        backward.parts[0].input_bytes += forward->output_bytes;
        backward.parts[0].output_bytes = forward->input_bytes;
        backward.parts[0].stated_s =
            layer->backward_s * (double)forward->points / (double)layer->dimensions[0].size;
        return backward;
    }
    if (layer->fusion == FUSION_ATTENTION)
        return attention_work(forward);
    if (layer->fusion != FUSION_NONE) /* its inner results have gradients, whatever its inputs */
        return (struct gradient_work){{first_factor_work(forward), second_factor_work(forward)}, 2};
    const bool weight_comes_first = tensors[layer->inputs.items[0].tensor].kind == TENSOR_WEIGHT;
    if (tensors[layer->inputs.items[weight_comes_first].tensor].has_gradient)
        backward.parts[backward.count++] = first_factor_work(forward);
    if (tensors[layer->inputs.items[!weight_comes_first].tensor].has_gradient)
        backward.parts[backward.count++] = second_factor_work(forward);
    return backward;
}
