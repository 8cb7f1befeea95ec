/* Times the first shard of each layer on the design, and adds the collectives that its cut calls for. Memory
 * follows the rules of mapping/memory/training.c. */
#include "mapping/search/megatron/profile.h"

#include <math.h>

#include "mapping/backward_needs.h"
#include "mapping/identity.h"
#include "mapping/memory/rules.h"
#include "mapping/plan/layer_shards.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"
#include "sim/workload/gradient.h"

struct profiling {
    struct config_profiler *profiler;
    const struct workload *workload;
    const struct assignment *layers;
    int tensor_ranks;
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

/* A layer's first shard, which is the largest. */
struct first_shard {
    const struct layer *layer;
    const struct assignment *assignment;
    struct device_mesh mesh;
    struct tile tile;
    double forward_s, backward_s; /* of compute alone */
};

static struct access touched_by(const struct profiling *profiling, const struct operand *operand,
                                const struct tile *tile)
{
    const struct access access = {operand->tensor,
                                  operand_region(profiling->workload, operand, tile, profiling->scratch)};
    return source_access(profiling->workload, profiling->layers, access, profiling->scratch);
}

static struct access held_by(const struct profiling *profiling, int l)
{
    const struct layer *layer = &profiling->workload->layers.items[l];
    const struct sharding *sharding = &profiling->layers[l].sharding;
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    const struct device_mesh held = mesh_after_reduction(&mesh, layer, sharding);
    const struct tile tile = mesh_first_tile(&held, layer);
    return touched_by(profiling, &layer->output, &tile);
}

/* Returns the time of a collective among the shards that differ only along `dimensions`, and their replicas
 * if it is a gather or mirrors one. With routed tokens, `bytes` is the size before routing. */
static double team_s(const struct profiling *profiling, const struct first_shard *shard,
                     dimension_set dimensions, int replicas, enum collective_kind kind, int64_t bytes)
{
    const struct sharding *sharding = &shard->assignment->sharding;
    const int count = mesh_team_size(&shard->mesh, dimensions) * replicas;
    int stride = 1;
    for (int c = 0; replicas == 1 && c < shard->mesh.cut_count; c++)
        stride = dimensions >> shard->mesh.cuts[c].cut.dimension & 1U ? shard->mesh.cuts[c].stride : stride;
    if (!sharding_routes(sharding))
        return profiler_collective_s(profiling->profiler, kind, count, stride, bytes);
    const int experts = sharding_expert_ranks(shard->layer, sharding);
    const int inner = count / experts;
    const int64_t routed_bytes = sharding_routed_bytes(shard->layer, sharding, bytes);
    return profiler_collective_s(profiling->profiler, COLLECTIVE_ALL_TO_ALL, experts, inner,
                                 routed_bytes / inner) +
           profiler_collective_s(profiling->profiler, kind, inner, 1, routed_bytes);
}

/* Returns the share of a product's time that can hide a collective on a ring of `count`; see lower/leads.c.
 */
static double hiding_share(const struct profiling *profiling, const struct first_shard *shard, int count)
{
    return profiling->profiler->platform->stack->overlaps[OVERLAP_ACTIVATIONS] &&
                   shard->layer->work == WORK_MACS && !sharding_routes(&shard->assignment->sharding)
               ? 1 - 1.0 / count
               : 0;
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

static bool is_needed_later(const struct profiling *profiling, int producer)
{
    const int tensor = profiling->workload->layers.items[producer].output.tensor;
    EACH (reader, profiling->workload->tensors.items[tensor].readers)
        if (profiling->layers[*reader].recompute && !are_recomputed_together(profiling, producer, *reader))
            return true;
    return training_keeps(profiling->workload, tensor);
}

static void add_time(struct part_cost *cost, double forward_s, double backward_s, bool is_recomputed)
{
    cost->forward_s += forward_s;
    cost->backward_s += backward_s + (is_recomputed ? forward_s : 0);
}

/* The gathers of one shard's inputs, which run together. */
struct gathers {
    double gather_s, scatter_s;
    int count;
    bool is_recomputed;
    int64_t bytes; /* that they add */
};

static void add_gather(const struct profiling *profiling, const struct first_shard *shard,
                       const struct operand *input, struct gathers *gathers)
{
    const struct access need = touched_by(profiling, input, &shard->tile);
    const struct sharding *sharding = &shard->assignment->sharding;
    const int producer = profiling->workload->tensors.items[need.tensor].producer;
    if (producer == NONE || sharding->gathering != GATHERING_RING)
        return;
    const struct access own = {
        need.tensor, region_intersect(need.region, held_by(profiling, producer).region, profiling->scratch)};
    const int64_t bytes = access_bytes(profiling->workload, need);
    const int64_t own_bytes = sharding_routes(sharding) ? 0 : access_bytes(profiling->workload, own);
    const dimension_set absent = dimensions_absent_from(shard->layer, input);
    if (bytes <= own_bytes)
        return;
    gathers->gather_s += team_s(profiling, shard, absent, sharding->replicas, COLLECTIVE_ALL_GATHER, bytes);
    gathers->scatter_s +=
        team_s(profiling, shard, absent, sharding->replicas, COLLECTIVE_REDUCE_SCATTER, bytes);
    gathers->count = mesh_team_size(&shard->mesh, absent);
    gathers->is_recomputed =
        are_recomputed_together(profiling, producer, (int)(shard->assignment - profiling->layers));
    gathers->bytes += sharding_routed_bytes(shard->layer, sharding, bytes - own_bytes);
}

/* Returns the bytes that are gathered again. */
static int64_t add_gathers(const struct profiling *profiling, const struct first_shard *shard,
                           struct part_cost *cost)
{
    struct gathers gathers = {.count = 1};
    EACH (input, shard->layer->inputs)
        add_gather(profiling, shard, input, &gathers);
    const double share = hiding_share(profiling, shard, gathers.count);
    const double half_s = shard->backward_s / 2;
    add_time(cost, fmax(0, gathers.gather_s - share * shard->forward_s),
             fmax(0, gathers.scatter_s - (share > 0 ? half_s : 0)), gathers.is_recomputed);
    if (shard->assignment->regathers && !shard->assignment->recompute) {
        cost->backward_s += fmax(0, gathers.gather_s - half_s);
        return gathers.bytes;
    }
    *(gathers.is_recomputed ? &cost->segment_bytes : &cost->kept_bytes) += gathers.bytes;
    return 0;
}

static void add_reductions(const struct profiling *profiling, const struct first_shard *shard,
                           struct access made, struct part_cost *cost)
{
    const struct layer *layer = shard->layer;
    const bool scatters = shard->assignment->sharding.reduction == REDUCTION_SCATTER;
    const dimension_set reduced = dimensions_of_kind(layer, DIMENSION_REDUCED);
    const double share = scatters ? hiding_share(profiling, shard, mesh_team_size(&shard->mesh, reduced)) : 0;
    const double forward_s =
        team_s(profiling, shard, reduced, 1, scatters ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE,
               design_partial_bytes(profiling->profiler->design, profiling->workload, layer,
                                    region_volume(made.region)));
    const double backward_s =
        team_s(profiling, shard, reduced, 1, scatters ? COLLECTIVE_ALL_GATHER : COLLECTIVE_ALL_REDUCE,
               access_bytes(profiling->workload, made));
    add_time(cost, fmax(0, forward_s - share * shard->forward_s),
             fmax(0, backward_s - share * shard->backward_s / 2), shard->assignment->recompute);
    if (layer->statistic_count == 0)
        return;
    const double statistics_s =
        team_s(profiling, shard, dimensions_of_kind(layer, DIMENSION_NORMALISED), 1, COLLECTIVE_ALL_REDUCE,
               tile_statistic_bytes(profiling->workload, layer, &shard->tile));
    add_time(cost, statistics_s, statistics_s, shard->assignment->recompute);
}

static void add_weight(const struct profiling *profiling, const struct first_shard *shard, struct access need,
                       int first, struct part_cost *cost)
{
    int *counted_by = &profiling->weight_parts[need.tensor];
    const int64_t bytes = access_bytes(profiling->workload, need);
    if (*counted_by == first + 1)
        return;
    cost->weight_bytes += bytes;
    cost->expert_bytes += sharding_routes(&shard->assignment->sharding) ? bytes : 0;
    if (*counted_by == 1 && cost == &profiling->profile->after)
        profiling->profile->tied_bytes += bytes;
    *counted_by = first + 1;
}

static struct first_shard first_shard_of(const struct profiling *profiling, int l)
{
    struct first_shard shard = {&profiling->workload->layers.items[l], &profiling->layers[l],
                                mesh_of_sharding(&profiling->layers[l].sharding)};
    shard.tile = mesh_first_tile(&shard.mesh, shard.layer);
    const struct work work = tile_work(profiling->workload, shard.layer, &shard.tile, profiling->scratch);
    shard.forward_s = design_time_s(profiling->profiler->design, &work);
    shard.backward_s = design_backward_s(profiling->profiler->design, profiling->workload, &work);
    return shard;
}

static void add_layer(const struct profiling *profiling, int l, int first, struct part_cost *cost)
{
    const struct workload *workload = profiling->workload;
    const struct first_shard shard = first_shard_of(profiling, l);
    const struct layer *layer = shard.layer;
    const bool is_recomputed = shard.assignment->recompute;
    add_time(cost, shard.forward_s, shard.backward_s, is_recomputed);
    cost->forward_operators += layer_operator_count(layer, false);
    cost->backward_operators +=
        layer_operator_count(layer, true) + (is_recomputed ? layer_operator_count(layer, false) : 0);
    const struct access made = touched_by(profiling, &layer->output, &shard.tile);
    add_reductions(profiling, &shard, made, cost);
    int64_t around_bytes = access_bytes(workload, made);
    EACH (input, layer->inputs) {
        const struct access need = touched_by(profiling, input, &shard.tile);
        if (workload->tensors.items[need.tensor].kind == TENSOR_WEIGHT)
            add_weight(profiling, &shard, need, first, cost);
        else
            around_bytes += access_bytes(workload, need);
    }
    const int64_t working_bytes = add_gathers(profiling, &shard, cost) +
                                  sharding_routed_bytes(layer, &shard.assignment->sharding, around_bytes);
    cost->working_bytes = max_int64(cost->working_bytes, working_bytes);
    *(is_recomputed ? &cost->segment_bytes : &cost->kept_bytes) +=
        training_inner_bytes(profiling->profiler->platform->stack, workload, layer, &shard.tile);
    if (is_needed_later(profiling, l))
        *(is_kept(profiling, l, made.tensor) ? &cost->kept_bytes : &cost->segment_bytes) +=
            access_bytes(workload, held_by(profiling, l));
}

/* Returns the time that the stack saves by not recomputing the last layers of a part. */
static double skipped_s(const struct profiling *profiling, int first, int end)
{
    double time_s = 0;
    for (int l = end - 1;
         profiling->profiler->platform->stack->stops_recomputing_early && l >= first &&
         profiling->layers[l].recompute && training_can_skip(profiling->workload, l, end - 1);
         l--)
        time_s += first_shard_of(profiling, l).forward_s;
    return time_s;
}

static void add_part(const struct profiling *profiling, int first, int end, struct part_cost *cost)
{
    for (int l = first; l < end; l++)
        if (profiling->layers[l].set != NONE)
            add_layer(profiling, l, first, cost);
    cost->backward_s -= skipped_s(profiling, first, end);
    const double dispatch_s = profiling->profiler->design->software.dispatch_s;
    cost->forward_s = fmax(cost->forward_s, cost->forward_operators * dispatch_s);
    cost->backward_s = fmax(cost->backward_s, cost->backward_operators * dispatch_s);
}

static void list_products(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    if (profiling->profiler->platform->stack->weight_unit == WEIGHT_UNIT_BLOCK) {
        PUSH(profiling->profiler->arena, &profile->products, *profile->usual);
        return;
    }
    int first = blocks->bounds[blocks->first_alike];
    for (int l = first + 1; l <= blocks->bounds[blocks->first_alike + 1]; l++) {
        if (l < blocks->bounds[blocks->first_alike + 1] &&
            !layer_needs_assignment(&profiling->workload->layers.items[l]))
            continue;
        struct profiling apart = *profiling;
        struct part_cost cost = {0};
        apart.weight_parts = NEW_ARRAY(profiling->scratch, int, profiling->workload->tensors.count);
        add_part(&apart, first, l, &cost);
        PUSH(profiling->profiler->arena, &profile->products, cost);
        first = l;
    }
}

/* Fills in the figures that are taken from the usual block: hand-overs, weights and evenness. */
static void describe_block(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    int last = NONE;
    profile->is_even = true;
    for (int l = blocks->bounds[blocks->first_alike]; l < blocks->bounds[blocks->first_alike + 1]; l++) {
        const struct layer *layer = &profiling->workload->layers.items[l];
        const struct sharding *sharding = &profiling->layers[l].sharding;
        last = profiling->layers[l].set != NONE ? l : last;
        profile->weights_per_block += layer->work == WORK_MACS && layer->fusion != FUSION_ATTENTION;
        for (const struct cut *cut = sharding->cuts; cut < sharding->cuts + sharding->cut_count; cut++)
            profile->is_even &= layer->dimensions[cut->dimension].size % cut->parts == 0;
    }
    if (last == NONE)
        return;
    const struct access held = held_by(profiling, last);
    const bool is_replicated = profiling->layers[last].sharding.replicas > 1;
    profile->handover_bytes = access_bytes(profiling->workload, held);
    profile->slice_bytes = profile->handover_bytes / (is_replicated ? profiling->tensor_ranks : 1);
    if (is_replicated)
        profile->gather_s = profiler_collective_s(profiling->profiler, COLLECTIVE_ALL_GATHER,
                                                  profiling->tensor_ranks, 1, profile->handover_bytes);
}

static void profile_parts(const struct profiling *profiling, const struct blocks *blocks)
{
    struct config_profile *profile = profiling->profile;
    struct part_cost *costs = NEW_ARRAY(profiling->profiler->arena, struct part_cost, blocks->count);
    add_part(profiling, 0, blocks->bounds[0], &profile->before);
    for (int b = 0; b < blocks->count; b++) {
        if (blocks->are_repeats && b > blocks->first_alike)
            costs[b] = costs[b - 1];
        else
            add_part(profiling, blocks->bounds[b], blocks->bounds[b + 1], &costs[b]);
    }
    add_part(profiling, blocks->bounds[blocks->count], profiling->workload->layers.count, &profile->after);
    profile->blocks = costs;
    profile->usual = &costs[blocks->first_alike];
    profile->block_count = blocks->count;
    describe_block(profiling, blocks);
    list_products(profiling, blocks);
}

const struct config_profile *profile_config(struct config_profiler *profiler, const struct parallel *parallel,
                                            const struct workload *workload, const struct blocks *blocks)
{
    struct parallel alone = *parallel;
    alone.pipeline = alone.interleave = 1;
    struct arena scratch = {0};
    struct error ignored;
    const struct profiling profiling = {profiler,
                                        workload,
                                        parallel_assign(&alone, workload, blocks,
                                                        profiler->platform->stack->regathers,
                                                        (struct place){0}, &scratch, &ignored),
                                        (int)parallel->tensor,
                                        NEW(profiler->arena, struct config_profile),
                                        NEW_ARRAY(&scratch, int, workload->tensors.count),
                                        &scratch};
    if (profiling.layers)
        profile_parts(&profiling, blocks);
    arena_free(&scratch);
    return profiling.layers ? profiling.profile : NULL;
}
