/* Times the first shard of each layer on the design, and adds the collectives that its cut calls for. Memory
 * follows the rules of mapping/memory/training.c. */
#include "mapping/search/megatron/profile.h"

#include <math.h>

#include "mapping/plan/layer_shards.h"
#include "sim/base/number.h"
#include "sim/workload/gradient.h"

struct survey {
    struct plan_profiler *profiler;
    const struct workload *workload;
    const struct assignment *layers;
    int ranks;
    struct plan_profile *profile;
    int *weight_pieces; /* by tensor: 1 + the first layer of the piece that last counted it */
    struct arena *scratch;
};

double profiler_collective_s(struct plan_profiler *profiler, enum collective_kind kind, int count, int stride,
                             int64_t bytes)
{
    const int64_t key[] = {kind, count, stride, bytes};
    if (count == 1)
        return 0;
    const int known = table_get(&profiler->known, key, sizeof key);
    if (known != NONE)
        return profiler->times_s.items[known];
    struct arena scratch = {0};
    int *members = NEW_ARRAY(&scratch, int, count);
    for (int m = 0; m < count; m++)
        members[m] = m * stride;
    const struct collective collective = {kind, profiler->algorithm, members, count, bytes};
    const double time_s = collective_estimate_s(&collective, profiler->platform, &scratch);
    arena_free(&scratch);
    table_put(&profiler->known, profiler->arena, key, sizeof key, profiler->times_s.count);
    PUSH(profiler->arena, &profiler->times_s, time_s);
    return time_s;
}

static double among_ranks_s(const struct survey *survey, enum collective_kind kind, int64_t bytes)
{
    return profiler_collective_s(survey->profiler, kind, survey->ranks, 1, bytes);
}

static struct spread spread_of(const struct survey *survey, int layer)
{
    const struct sharding *sharding = &survey->layers[layer].sharding;
    const struct lattice lattice = lattice_of_sharding(sharding);
    return spread_create(survey->workload, survey->layers, layer, sharding, &lattice, survey->scratch);
}

static int64_t held_bytes(const struct spread *spread)
{
    return access_bytes(spread->workload,
                        (struct access){spread->layer->output.tensor, spread->shards.items[0].held});
}

static bool are_recomputed_together(const struct survey *survey, int first, int last)
{
    for (int l = first; l <= last; l++)
        if (survey->layers[l].set != NONE &&
            (!survey->layers[l].recompute || (l > first && survey->layers[l].checkpoint)))
            return false;
    return true;
}

static bool is_kept(const struct survey *survey, int producer, int tensor)
{
    const struct workload *workload = survey->workload;
    EACH (reader, workload->tensors.items[tensor].readers) {
        const struct layer *layer = &workload->layers.items[*reader];
        if (layer->work == WORK_VIEW ? is_kept(survey, producer, layer->output.tensor)
                                     : !are_recomputed_together(survey, producer, *reader))
            return true;
    }
    return !survey->layers[producer].recompute;
}

static bool works_in_place(const struct survey *survey, int l, const struct spread *spread)
{
    if (spread->layer->work != WORK_ACTIVATION || survey->layers[l].recompute)
        return false;
    return survey->workload->tensors.items[spread->shards.items[0].needs[0].tensor].readers.count == 1;
}

static void add_traffic(struct piece_cost *cost, double forward_s, double backward_s, bool is_recomputed)
{

    cost->forward_s += forward_s;
    cost->backward_s += backward_s + (is_recomputed ? forward_s : 0);
}

static void add_gather(const struct survey *survey, int l, struct access need, struct piece_cost *cost)
{
    const int producer = survey->workload->tensors.items[need.tensor].producer;
    if (producer == NONE || survey->layers[l].sharding.gathering != GATHERING_RING)
        return;
    const struct spread source = spread_of(survey, producer);
    const int64_t bytes = access_bytes(survey->workload, need);
    if (bytes <= held_bytes(&source))
        return;
    const bool is_recomputed = are_recomputed_together(survey, producer, l);
    add_traffic(cost, among_ranks_s(survey, COLLECTIVE_ALL_GATHER, bytes),
                among_ranks_s(survey, COLLECTIVE_REDUCE_SCATTER, bytes), is_recomputed);
    *(is_recomputed ? &cost->segment_bytes : &cost->kept_bytes) += bytes - held_bytes(&source);
}

static void add_reductions(const struct survey *survey, const struct spread *spread, int64_t made_bytes,
                           bool is_recomputed, struct piece_cost *cost)
{
    const bool scatters = spread->sharding.reduction == REDUCTION_SCATTER;
    if (spread->reductions.count > 0)
        add_traffic(
            cost,
            among_ranks_s(survey, scatters ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE, made_bytes),
            among_ranks_s(survey, scatters ? COLLECTIVE_ALL_GATHER : COLLECTIVE_ALL_REDUCE, made_bytes),
            is_recomputed);
    if (spread->statistics.count > 0) {
        const double time_s =
            among_ranks_s(survey, COLLECTIVE_ALL_REDUCE, shard_statistic_bytes(spread, spread->shards.items));
        add_traffic(cost, time_s, time_s, is_recomputed);
    }
}

static void add_weight(const struct survey *survey, struct access need, int first, struct piece_cost *cost)
{
    int *counted_by = &survey->weight_pieces[need.tensor];
    const int64_t bytes = access_bytes(survey->workload, need);
    if (*counted_by == first + 1)
        return;
    cost->weight_bytes += bytes;
    if (*counted_by == 1 && cost == &survey->profile->after)
        survey->profile->tied_bytes += bytes;
    *counted_by = first + 1;
}

static void add_layer(const struct survey *survey, int l, int first, struct piece_cost *cost)
{
    const struct workload *workload = survey->workload;
    const struct spread spread = spread_of(survey, l);
    const struct shard *shard = spread.shards.items;
    const int output = spread.layer->output.tensor;
    const struct work work = tile_work(workload, spread.layer, &shard->tile, survey->scratch);
    add_traffic(cost, design_time_s(survey->profiler->design, &work),
                design_backward_s(survey->profiler->design, workload, &work), survey->layers[l].recompute);
    cost->forward_operators += layer_operator_count(spread.layer, false);
    cost->backward_operators += layer_operator_count(spread.layer, true) +
                                (survey->layers[l].recompute ? layer_operator_count(spread.layer, false) : 0);
    int64_t working_bytes = access_bytes(workload, (struct access){output, shard->made});
    add_reductions(survey, &spread, working_bytes, survey->layers[l].recompute, cost);
    for (const struct access *need = shard->needs; need < shard->needs + spread.layer->inputs.count; need++) {
        if (workload->tensors.items[need->tensor].kind == TENSOR_WEIGHT) {
            add_weight(survey, *need, first, cost);
            continue;
        }
        add_gather(survey, l, *need, cost);
        working_bytes += access_bytes(workload, *need);
    }
    cost->working_bytes = max_int64(cost->working_bytes, working_bytes);
    if (!works_in_place(survey, l, &spread))
        *(is_kept(survey, l, output) ? &cost->kept_bytes : &cost->segment_bytes) += held_bytes(&spread);
}

static void add_piece(const struct survey *survey, int first, int end, struct piece_cost *cost)
{
    for (int l = first; l < end; l++)
        if (survey->layers[l].set != NONE)
            add_layer(survey, l, first, cost);
    const double dispatch_s = survey->profiler->design->dispatch_s;
    cost->forward_s = fmax(cost->forward_s, cost->forward_operators * dispatch_s);
    cost->backward_s = fmax(cost->backward_s, cost->backward_operators * dispatch_s);
}

static void list_products(const struct survey *survey, const struct blocks *blocks)
{
    struct plan_profile *profile = survey->profile;
    int first = blocks->bounds[0];
    for (int l = first + 1; l <= blocks->bounds[1]; l++) {
        if (l < blocks->bounds[1] && !layer_needs_assignment(&survey->workload->layers.items[l]))
            continue;
        struct survey apart = *survey;
        struct piece_cost cost = {0};
        apart.weight_pieces = NEW_ARRAY(survey->scratch, int, survey->workload->tensors.count);
        add_piece(&apart, first, l, &cost);
        PUSH(survey->profiler->arena, &profile->products, cost);
        first = l;
    }
}

/* From the first block. */
static void describe_block(const struct survey *survey, const struct blocks *blocks)
{
    struct plan_profile *profile = survey->profile;
    int last = NONE;
    profile->is_even = true;
    for (int l = blocks->bounds[0]; l < blocks->bounds[1]; l++) {
        const struct layer *layer = &survey->workload->layers.items[l];
        const struct sharding *sharding = &survey->layers[l].sharding;
        last = survey->layers[l].set != NONE ? l : last;
        profile->weights_per_block += layer->work == WORK_MACS && layer->fusion != FUSION_ATTENTION;
        if (sharding->cut_count > 0 &&
            layer->dimensions[sharding->cuts[0].dimension].size % survey->ranks != 0)
            profile->is_even = false;
    }
    if (last == NONE)
        return;
    const struct spread spread = spread_of(survey, last);
    const int64_t bytes = survey->workload->tensors.items[spread.layer->output.tensor].bytes;
    profile->handover_bytes = held_bytes(&spread);
    profile->slice_bytes = bytes / survey->ranks;
    if (profile->handover_bytes == bytes)
        profile->gather_s = among_ranks_s(survey, COLLECTIVE_ALL_GATHER, bytes);
}

static void survey_pieces(const struct survey *survey, const struct blocks *blocks)
{
    struct plan_profile *profile = survey->profile;
    struct piece_cost *costs = NEW_ARRAY(survey->profiler->arena, struct piece_cost, blocks->count);
    add_piece(survey, 0, blocks->bounds[0], &profile->before);
    for (int b = 0; b < blocks->count; b++) {
        if (blocks->are_repeats && b > 0)
            costs[b] = costs[0];
        else
            add_piece(survey, blocks->bounds[b], blocks->bounds[b + 1], &costs[b]);
    }
    add_piece(survey, blocks->bounds[blocks->count], survey->workload->layers.count, &profile->after);
    profile->blocks = costs;
    profile->block_count = blocks->count;
    describe_block(survey, blocks);
    list_products(survey, blocks);
}

const struct plan_profile *profile_plan(struct plan_profiler *profiler, const struct parallel *parallel,
                                        const struct workload *workload, const struct blocks *blocks)
{
    struct parallel alone = *parallel;
    alone.data = alone.pipeline = alone.interleave = 1;
    struct arena scratch = {0};
    struct error ignored;
    const struct survey survey = {
        profiler,
        workload,
        parallel_assign(&alone, workload, blocks, (struct place){0}, &scratch, &ignored),
        (int)parallel->tensor,
        NEW(profiler->arena, struct plan_profile),
        NEW_ARRAY(&scratch, int, workload->tensors.count),
        &scratch};
    if (survey.layers)
        survey_pieces(&survey, blocks);
    arena_free(&scratch);
    return survey.layers ? survey.profile : NULL;
}
