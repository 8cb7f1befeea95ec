/* Each channel of a convolution's output depends on all of its input, and pools, activations and views keep
 * that so. A linear layer reads the channels as runs of one vector. Any of its tasks that spans two runs
 * holds a whole one, and so waits for all of that convolution's input. */
#include "mapping/bound/barrier.h"

#include "mapping/bound/reading.h"
#include "mapping/bound/share.h"
#include "sim/workload/nest.h"

/* A tensor's elements, in order, form `count` equal runs. Each run depends on all of `source`. */
struct runs {
    int64_t count; /* or 0 */
    int source;
};

/* Returns the dimension that is the operand's first axis longer than 1, or NONE. */
static int leading_dimension(const struct layer *layer, const struct operand *operand)
{
    int a = 0;
    while (a < operand->shape.rank && operand->shape.sizes[a] == 1)
        a++;
    if (a == operand->shape.rank || operand->axes[a].term_count != 1)
        return NONE;
    const int dimension = operand->axes[a].terms[0].dimension;
    return layer->dimensions[dimension].size == operand->shape.sizes[a] ? dimension : NONE;
}

/* The layer reads its first input evenly. */
static struct runs output_runs(const struct layer *layer, struct runs read)
{
    const struct operand *input = layer->inputs.items;
    const int leading = leading_dimension(layer, &layer->output);
    if (leading == NONE)
        return (struct runs){0};
    const int64_t size = layer->dimensions[leading].size;
    if (!operand_follows(input, leading))
        return (struct runs){size, input->tensor};
    return read.count > 0 && size % read.count == 0 && leading_dimension(layer, input) == leading
               ? read
               : (struct runs){0};
}

static bool sums_a_vector(const struct workload *workload, const struct layer *layer)
{
    const int leading = leading_dimension(layer, layer->inputs.items);
    return layer->work == WORK_MACS && leading != NONE &&
           layer->dimensions[leading].kind == DIMENSION_REDUCED &&
           layer->dimensions[leading].size == workload->tensors.items[layer->inputs.items[0].tensor].elements;
}

/* `late` is the part of the layer `linear` that waits for the tensor. All its outputs depend on that part. */
static struct barrier barrier_at(const struct workload *workload, int tensor, int linear, double late,
                                 struct arena *arena)
{
    double *before = NEW_ARRAY(arena, double, workload->layers.count);
    double *after = NEW_ARRAY(arena, double, workload->layers.count);
    const struct tensor *tensors = workload->tensors.items;
    before[tensors[tensor].producer] = 1;
    for (int l = tensors[tensor].producer; l >= 0; l--)
        EACH (input, workload->layers.items[l].inputs)
            if (before[l] > 0 && tensors[input->tensor].producer != NONE &&
                reading_of(&workload->layers.items[l], input).is_even)
                before[tensors[input->tensor].producer] = 1;
    after[linear] = late;
    for (int l = linear + 1; l < workload->layers.count; l++)
        EACH (input, workload->layers.items[l].inputs)
            if (tensors[input->tensor].producer != NONE && after[tensors[input->tensor].producer] > 0 &&
                !operand_is_padded(&workload->layers.items[l], input))
                after[l] = 1;
    return (struct barrier){tensor, before, after};
}

struct barrier barrier_find(const struct workload *workload, int accelerator_count, struct arena *arena)
{
    struct runs *runs = NEW_ARRAY(arena, struct runs, workload->tensors.count);
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        if (layer->inputs.count == 0 || !reading_of(layer, layer->inputs.items).is_even)
            continue;
        const struct runs read = runs[layer->inputs.items[0].tensor];
        /* Shards and phases cut the vector into at most one span for each accelerator. */
        const double early = read.count > 0 ? 2.0 * accelerator_count / (double)read.count : 1;
        if (early < 1 && workload->tensors.items[read.source].producer != NONE &&
            sums_a_vector(workload, layer))
            return barrier_at(workload, read.source, l, 1 - early, arena);
        runs[layer->output.tensor] = output_runs(layer, read);
    }
    return (struct barrier){NONE};
}
