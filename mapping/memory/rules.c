/* Computes the sizes of training's state from the bytes of the weights and the types of the values. */
#include "mapping/memory/rules.h"

#include "sim/base/number.h"

enum { STATE_BITS = 32 };

/* Returns the bytes for `bits` a weight. The result is capped, so that a sum of a few fits in 64 bits. */
static int64_t bytes_for(const struct workload *workload, int64_t weight_bytes, int bits)
{
    const int own_bits = workload->dtype->bits;
    int64_t bytes = 0;
    if (!checked_multiply(weight_bytes / own_bits, bits, &bytes) || bytes > INT64_MAX / 16)
        return INT64_MAX / 16;
    return bytes + divide_up(weight_bytes % own_bits * bits, own_bits);
}

int64_t training_gradient_bytes(const struct run_settings *settings, const struct workload *workload,
                                int64_t weight_bytes)
{
    const struct dtype *dtype = settings->gradient_dtype ? settings->gradient_dtype : workload->dtype;
    return bytes_for(workload, weight_bytes, dtype->bits);
}

/* The optimizer keeps its moments in fp32, and also an fp32 master copy of narrower weights. */
static int64_t optimizer_bytes(const struct run_settings *settings, const struct workload *workload,
                               int64_t weight_bytes)
{
    static const int moments[] = {[OPTIMIZER_ADAM] = 2, [OPTIMIZER_MOMENTUM] = 1, [OPTIMIZER_SGD] = 0};
    const int values = moments[settings->optimizer] + (workload->dtype->bits < STATE_BITS);
    return bytes_for(workload, weight_bytes, values * STATE_BITS);
}

struct memory_use training_model_state(const struct run_settings *settings, const struct workload *workload,
                                       int64_t whole_bytes, int64_t share_bytes)
{
    const int64_t held[] = {whole_bytes, share_bytes};
    struct memory_use use = {
        .weight_bytes = held[settings->zero >= ZERO_WEIGHTS],
        .gradient_bytes = training_gradient_bytes(settings, workload, held[settings->zero >= ZERO_GRADIENTS]),
        .optimizer_bytes = optimizer_bytes(settings, workload, held[settings->zero >= ZERO_OPTIMIZER]),
    };
    use.peak_bytes = use.weight_bytes + use.gradient_bytes + use.optimizer_bytes;
    return use;
}

int64_t training_zero_buffer_bytes(const struct run_settings *settings, const struct workload *workload,
                                   int64_t weight_bytes)
{
    return (settings->zero >= ZERO_GRADIENTS ? training_gradient_bytes(settings, workload, weight_bytes)
                                             : 0) +
           (settings->zero == ZERO_WEIGHTS ? 2 * weight_bytes : 0);
}

/* The step has no MACs. It reads weights, gradients and state, and writes weights and state. */
struct work training_update_work(const struct run_settings *settings, const struct workload *workload,
                                 int64_t weight_bytes)
{
    const int64_t kept_bytes = weight_bytes + optimizer_bytes(settings, workload, weight_bytes);
    return work_streaming(bytes_for(workload, weight_bytes, 8),
                          kept_bytes + training_gradient_bytes(settings, workload, weight_bytes), kept_bytes,
                          workload->dtype->bits);
}

double training_update_s(const struct run_settings *settings, const struct workload *workload,
                         const struct design *design, int64_t weight_bytes)
{
    const struct work work = training_update_work(settings, workload, weight_bytes);
    return design_time_s(design, &work);
}

static int64_t extent_of_kind(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    int64_t extent = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        extent *= layer->dimensions[d].kind == kind ? span_size(tile->spans[d]) : 1;
    return extent;
}

static int64_t expert_elements(const struct layer *layer, const struct tile *tile)
{
    const int picked = layer_picked_dimension(layer);
    const struct dimension *experts = &layer->dimensions[picked];
    const int64_t held = span_size(tile->spans[picked]);
    const int64_t width = layer->dimensions[layer->channel_dimension].size;
    const int64_t hidden = extent_of_kind(layer, tile, DIMENSION_REDUCED) / held *
                           (extent_of_kind(layer, tile, DIMENSION_SEQUENTIAL) / width);
    return saturating_multiply(
        share_of(extent_of_kind(layer, tile, DIMENSION_PARALLEL) * experts->picks, held, experts->size),
        hidden + width);
}

static bool is_last_product(const struct workload *workload, const struct layer *layer)
{
    const struct layer *next = layer + 1;
    while (next < workload->layers.items + workload->layers.count && next->work != WORK_MACS)
        next++;
    return layer->work == WORK_MACS && next == workload->layers.items + workload->layers.count;
}

/* The result is capped, so that the sum over all layers fits in 64 bits. */
int64_t training_inner_bytes(const struct stack *stack, const struct workload *workload,
                             const struct layer *layer, const struct tile *tile)
{
    const int64_t elements =
        layer->fusion == FUSION_EXPERTS ? expert_elements(layer, tile)
        : stack->logit_copies > 0 && is_last_product(workload, layer)
            ? saturating_multiply(stack->logit_copies, extent_of_kind(layer, tile, DIMENSION_PARALLEL))
            : 0;
    return divide_up(min_int64(elements, INT64_MAX / 128 / MOST_LAYERS) * workload->dtype->bits, 8);
}

int64_t training_overhead_bytes(const struct stack *stack, int64_t tensor_bytes)
{
    return stack->workspace_bytes + (int64_t)(stack->reserve * (double)tensor_bytes);
}

bool inference_can_work_in_place(const struct layer *layer)
{
    return layer->work == WORK_ACTIVATION || layer->work == WORK_NORM;
}
