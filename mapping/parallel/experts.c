/* The layout is that of Megatron-Core, in which expert ranks lie within the others. */
#include "mapping/parallel/experts.h"

#include <inttypes.h>

#include "mapping/parallel/cuts.h"
#include "sim/base/number.h"

bool parallel_expert_group(const struct parallel *parallel, struct expert_group *group)
{
    const int64_t tokens = min_int64(parallel->expert, parallel->data * parallel->context);
    const int64_t context = min_int64(tokens, parallel->context);
    *group = (struct expert_group){tokens / context, context, parallel->tensor / (parallel->expert / tokens)};
    return parallel->context % context == 0 && parallel->data % group->data == 0 &&
           group->data * context * parallel->tensor == parallel->expert * group->inner;
}

const struct layer *workload_experts(const struct workload *workload)
{
    EACH (layer, workload->layers)
        if (layer->fusion == FUSION_EXPERTS)
            return layer;
    return NULL;
}

bool parallel_check_experts(const struct parallel *parallel, const struct workload *workload,
                            struct place place, struct error *error)
{
    if (parallel->expert == 1)
        return true;
    if (!workload_experts(workload))
        return FAIL_AT(error, place, "%s has no experts to share out; leave expert out", workload->name);
    EACH (layer, workload->layers) {
        const int64_t count =
            layer->fusion == FUSION_EXPERTS ? layer->dimensions[layer_picked_dimension(layer)].size : 0;
        if (count % parallel->expert != 0)
            return FAIL_AT(error, place,
                           "layer \"%s\" has %" PRId64 " experts; write a divisor of that for expert",
                           layer->name, count);
    }
    return parallel_expert_group(parallel, &(struct expert_group){0}) ||
           FAIL_AT(error, place,
                   "%" PRId64 " expert ranks do not fit into context %" PRId64 " x data %" PRId64
                   " x tensor %" PRId64 "; they take those in that order, so write a number that divides one "
                   "and fills those before it",
                   parallel->expert, parallel->context, parallel->data, parallel->tensor);
}

struct sharding parallel_route_experts(const struct parallel *parallel, const struct layer *layer,
                                       int data_dimension, int context_dimension, int tensor_dimension)
{
    struct expert_group group;
    parallel_expert_group(parallel, &group);
    const int experts = layer_picked_dimension(layer);
    struct sharding sharding = sharding_whole();
    cuts_append(sharding.cuts, &sharding.cut_count, data_dimension, parallel->data / group.data);
    cuts_append(sharding.cuts, &sharding.cut_count, context_dimension, parallel->context / group.context);
    cuts_append(sharding.cuts, &sharding.cut_count, experts, parallel->expert);
    cuts_append(sharding.cuts, &sharding.cut_count, experts + 1, group.inner);
    cuts_append(sharding.returns, &sharding.return_count, data_dimension, group.data);
    cuts_append(sharding.returns, &sharding.return_count, context_dimension, group.context);
    cuts_append(sharding.returns, &sharding.return_count, tensor_dimension, parallel->tensor);
    sharding.gathering = GATHERING_RING;
    sharding.reduction = REDUCTION_SCATTER;
    return sharding;
}
