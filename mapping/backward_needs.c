/* A backward pass needs its layer's inputs, its output or neither. A view passes on its readers' needs. */
#include "mapping/backward_needs.h"

/* Only the readers up to the layer `last` count. */
static bool is_read_again(const struct workload *workload, int tensor, int last)
{
    EACH (reader, workload->tensors.items[tensor].readers) {
        const struct layer *layer = &workload->layers.items[*reader];
        if (*reader <= last && (layer->work == WORK_VIEW ? is_read_again(workload, layer->output.tensor, last)
                                                         : layer->backward_need == NEEDS_INPUTS))
            return true;
    }
    return workload->tensors.items[tensor].is_output;
}

bool training_keeps(const struct workload *workload, int tensor)
{
    const int producer = workload->tensors.items[tensor].producer;
    return producer == NONE || workload->layers.items[producer].backward_need == NEEDS_OUTPUT ||
           is_read_again(workload, tensor, workload->layers.count);
}

bool training_can_skip(const struct workload *workload, int layer, int last)
{
    const struct layer *nest = &workload->layers.items[layer];
    return nest->work != WORK_MEASURED && nest->fusion == FUSION_NONE &&
           nest->backward_need != NEEDS_OUTPUT && !is_read_again(workload, nest->output.tensor, last);
}
