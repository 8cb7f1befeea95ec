/* Times the first shard of each layer on the design, and adds the collectives that its cut calls for. Memory
 * follows the rules of mapping/memory/training.c. */
#include "mapping/search/megatron/profile.h"

#include <math.h>

#include "mapping/identity.h"
#include "mapping/memory/rules.h"
#include "mapping/plan/layer_shards.h"
#include "sim/base/number.h"
#include "sim/workload/gradient.h"

struct profiling {
    struct config_profiler *profiler;
    const struct workload *workload;
    const struct assignment *layers;
    int ranks;
    struct config_profile *profile;
    int *weight_parts; /* by tensor: 1 + the first layer of the part that last counted it */
    struct arena *scratch;
};

int_list strided_ranks(int count, int stride, struct arena *arena)
{
    const int_list ranks = {NEW_ARRAY(arena, int, count), count, count};
    for (int r = 0; r < count; r++)
        ranks.items[r] = r * stride;
    return ranks;
}

double profiler_collective_s(struct config_profiler *profiler, enum collective_kind kind, int count,
                             int stride, int64_t bytes)
{
    if (count == 1)
        return 0;
    const int known = IDENTIFY(&profiler->known, profiler->arena, kind, count, stride, bytes);
    if (known < profiler->times_s.count)
        return profiler->times_s.items[known];
    struct arena scratch = {0};
    int *members = strided_ranks(count, stride, &scratch).items;
    const struct collective collective = {kind, profiler->algorithm, members, count, bytes};
    const double time_s = collective_estimate_s(&collective, profiler->platform, &scratch);
    arena_free(&scratch);
    PUSH(profiler->arena, &profiler->times_s, time_s);
    return time_s;
}

static double among_ranks_s(const struct profiling *profiling, enum collective_kind kind, int64_t bytes)
{
    return profiler_collective_s(profiling->profiler, kind, profiling->ranks, 1, bytes);
}

static struct layer_shards shards_of(const struct profiling *profiling, int layer)
{
    const struct sharding *sharding = &profiling->layers[layer].sharding;
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    return layer_shards_create(profiling->workload, profiling->layers, layer, sharding, &mesh,
                               profiling->scratch);
}

static int64_t held_bytes(const struct layer_shards *shards)
{
    return access_bytes(shards->workload,
                        (struct access){shards->layer->output.tensor, shards->items[0].held});
}

static bool are_recomputed_together(const struct profiling *profiling, int first, int last)
{
    for (int l = first; l <= last; l++)
        if (profiling->layers[l].set != NONE &&
            (!profiling->layers[l].recompute || (l > first && profiling->layers[l].checkpoint)))
            return false;
    return true;
}

static bool is_kept(const struct profiling *profiling, int producer, int tensor)
{
    const struct workload *workload = profiling->workload;
    EACH (reader, workload->tensors.items[tensor].readers) {
        const struct layer *layer = &workload->layers.items[*reader];
        if (layer->work == WORK_VIEW ? is_kept(profiling, producer, layer->output.tensor)
                                     : !are_recomputed_together(profiling, producer, *reader))
            return true;
    }
    return !profiling->layers[producer].recompute;
}

static bool works_in_place(const struct profiling *profiling, int l, const struct layer_shards *shards)
{
    const struct tensor *input = &profiling->workload->tensors.items[shards->items[0].needs[0].tensor];
    const bool is_recomputed = profiling->layers[l].recompute ||
                               (input->producer != NONE && profiling->layers[input->producer].recompute);
    return training_works_in_place(shards->layer, input, is_recomputed);
}

static void add_traffic(struct part_cost *cost, double forward_s, double backward_s, bool is_recomputed)
{

    cost->forward_s += forward_s;
    cost->backward_s += backward_s + (is_recomputed ? forward_s : 0);
}

static void add_gather(const struct profiling *profiling, int l, struct access need, struct part_cost *cost)
{
    const int producer = profiling->workload->tensors.items[need.tensor].producer;
    if (producer == NONE || profiling->layers[l].sharding.gathering != GATHERING_RING)
        return;
    const struct layer_shards source = shards_of(profiling, producer);
    const int64_t bytes = access_bytes(profiling->workload, need);
    if (bytes <= held_bytes(&source))
        return;
    const bool is_recomputed = are_recomputed_together(profiling, producer, l);
    add_traffic(cost, among_ranks_s(profiling, COLLECTIVE_ALL_GATHER, bytes),
                among_ranks_s(profiling, COLLECTIVE_REDUCE_SCATTER, bytes), is_recomputed);
    *(is_recomputed ? &cost->segment_bytes : &cost->kept_bytes) += bytes - held_bytes(&source);
}

static void add_reductions(const struct profiling *profiling, const struct layer_shards *shards,
                           int64_t made_bytes, bool is_recomputed, struct part_cost *cost)
{
    const int64_t partial_bytes = shard_made_bytes(shards, shards->items, profiling->profiler->design);
    const bool scatters = shards->sharding.reduction == REDUCTION_SCATTER;
    if (shards->reductions.count > 0)
        add_traffic(
            cost,
            among_ranks_s(profiling, scatters ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE,
                          partial_bytes),
            among_ranks_s(profiling, scatters ? COLLECTIVE_ALL_GATHER : COLLECTIVE_ALL_REDUCE, made_bytes),
            is_recomputed);
    if (shards->statistics.count > 0) {
        const double time_s =
            among_ranks_s(profiling, COLLECTIVE_ALL_REDUCE, shard_statistic_bytes(shards, shards->items));
        add_traffic(cost, time_s, time_s, is_recomputed);
    }
}

static void add_weight(const struct profiling *profiling, struct access need, int first,
                       struct part_cost *cost)
{
    int *counted_by = &profiling->weight_parts[need.tensor];
    const int64_t bytes = access_bytes(profiling->workload, need);
    if (*counted_by == first + 1)
        return;
    cost->weight_bytes += bytes;
    if (*counted_by == 1 && cost == &profiling->profile->after)
        profiling->profile->tied_bytes += bytes;
    *counted_by = first + 1;
}

static void add_layer(const struct profiling *profiling, int l, int first, struct part_cost *cost)
{
    const struct workload *workload = profiling->workload;
    const struct layer_shards shards = shards_of(profiling, l);
    const struct shard *shard = shards.items;
    const int output = shards.layer->output.tensor;
    const struct work work = tile_work(workload, shards.layer, shard->tile, profiling->scratch);
    add_traffic(cost, design_time_s(profiling->profiler->design, &work),
                design_backward_s(profiling->profiler->design, workload, &work),
                profiling->layers[l].recompute);
    cost->forward_operators += layer_operator_count(shards.layer, false);
    cost->backward_operators +=
        layer_operator_count(shards.layer, true) +
        (profiling->layers[l].recompute ? layer_operator_count(shards.layer, false) : 0);
    int64_t working_bytes = access_bytes(workload, (struct access){output, shard->made});
    add_reductions(profiling, &shards, working_bytes, profiling->layers[l].recompute, cost);
    for (const struct access *need = shard->needs; need < shard->needs + shards.layer->inputs.count; need++) {
        if (workload->tensors.items[need->tensor].kind == TENSOR_WEIGHT) {
            add_weight(profiling, *need, first, cost);
            continue;
        }
        add_gather(profiling, l, *need, cost);
        working_bytes += access_bytes(workload, *need);
    }
    cost->working_bytes = max_int64(cost->working_bytes, working_bytes);
    if (!works_in_place(profiling, l, &shards))
        *(is_kept(profiling, l, output) ? &cost->kept_bytes : &cost->segment_bytes) += held_bytes(&shards);
}

static void add_part(const struct profiling *profiling, int first, int end, struct part_cost *cost)
{
    for (int l = first; l < end; l++)
        if (profiling->layers[l].set != NONE)
            add_layer(profiling, l, first, cost);
    const double dispatch_s = profiling->profiler->design->software.dispatch_s;
    cost->forward_s = fmax(cost->forward_s, cost->forward_operators * dispatch_s);
    cost->backward_s = fmax(cost->backward_s, cost->backward_operators * dispatch_s);
}

static void list_products(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    int first = blocks->bounds[0];
    for (int l = first + 1; l <= blocks->bounds[1]; l++) {
        if (l < blocks->bounds[1] && !layer_needs_assignment(&profiling->workload->layers.items[l]))
            continue;
        struct profiling apart = *profiling;
        struct part_cost cost = {0};
        apart.weight_parts = NEW_ARRAY(profiling->scratch, int, profiling->workload->tensors.count);
        add_part(&apart, first, l, &cost);
        PUSH(profiling->profiler->arena, &profile->products, cost);
        first = l;
    }
}

/* Fills in the figures that are taken from the first block: hand-overs, weights and evenness. */
static void describe_block(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    int last = NONE;
    profile->is_even = true;
    for (int l = blocks->bounds[0]; l < blocks->bounds[1]; l++) {
        const struct layer *layer = &profiling->workload->layers.items[l];
        const struct sharding *sharding = &profiling->layers[l].sharding;
        last = profiling->layers[l].set != NONE ? l : last;
        profile->weights_per_block += layer->work == WORK_MACS && layer->fusion != FUSION_ATTENTION;
        if (sharding->cut_count > 0 &&
            layer->dimensions[sharding->cuts[0].dimension].size % profiling->ranks != 0)
            profile->is_even = false;
    }
    if (last == NONE)
        return;
    const struct layer_shards shards = shards_of(profiling, last);
    const int64_t bytes = profiling->workload->tensors.items[shards.layer->output.tensor].bytes;
    profile->handover_bytes = held_bytes(&shards);
    profile->slice_bytes = bytes / profiling->ranks;
    if (profile->handover_bytes == bytes)
        profile->gather_s = among_ranks_s(profiling, COLLECTIVE_ALL_GATHER, bytes);
}

static void profile_parts(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    struct part_cost *costs = NEW_ARRAY(profiling->profiler->arena, struct part_cost, blocks->count);
    add_part(profiling, 0, blocks->bounds[0], &profile->before);
    for (int b = 0; b < blocks->count; b++) {
        if (blocks->are_repeats && b > 0)
            costs[b] = costs[0];
        else
            add_part(profiling, blocks->bounds[b], blocks->bounds[b + 1], &costs[b]);
    }
    add_part(profiling, blocks->bounds[blocks->count], profiling->workload->layers.count, &profile->after);
    profile->blocks = costs;
    profile->block_count = blocks->count;
    describe_block(profiling, blocks);
    list_products(profiling, blocks);
}

const struct config_profile *profile_config(struct config_profiler *profiler, const struct parallel *parallel,
                                            const struct workload *workload, const struct blocks *blocks)
{
    struct parallel alone = *parallel;
    alone.data = alone.pipeline = alone.interleave = 1;
    struct arena scratch = {0};
    struct error ignored;
    const struct profiling profiling = {
        profiler,
        workload,
        parallel_assign(&alone, workload, blocks, (struct place){0}, &scratch, &ignored),
        (int)parallel->tensor,
        NEW(profiler->arena, struct config_profile),
        NEW_ARRAY(&scratch, int, workload->tensors.count),
        &scratch};
    if (profiling.layers)
        profile_parts(&profiling, blocks);
    arena_free(&scratch);
    return profiling.layers ? profiling.profile : NULL;
}
