/* Builds a layer's shards in scratch memory, keeps their summary, and interns their regions and layouts. */
#include "mapping/estimate/profile.h"

#include <assert.h>

#include "mapping/memory/rules.h"
#include "mapping/plan/layer_shards.h"
#include "sim/base/number.h"
#include "sim/workload/layer_classes.h"

static struct region keep_region(struct region region, struct arena *arena)
{
    struct box *boxes = COPY_ARRAY(arena, struct box, region.items, region.count);
    for (struct box *box = boxes; box < boxes + region.count; box++) {
        struct indices *axes = COPY_ARRAY(arena, struct indices, box->axes, box->rank);
        for (int a = 0; a < box->rank; a++)
            axes[a].items = COPY_ARRAY(arena, struct span, axes[a].items, axes[a].count);
        box->axes = axes;
    }
    return (struct region){boxes, region.count};
}

static int number_region(struct profiler *profiler, struct region region)
{
    DESCRIBE(&profiler->words, profiler->arena, region.count);
    EACH (box, region) {
        for (int a = 0; a < box->rank; a++) {
            DESCRIBE(&profiler->words, profiler->arena, box->axes[a].count);
            EACH (span, box->axes[a])
                DESCRIBE(&profiler->words, profiler->arena, span->begin, span->end);
        }
    }
    const int number = identify(&profiler->known_regions, &profiler->words, profiler->arena);
    if (number == profiler->regions.count)
        PUSH(profiler->arena, &profiler->regions, keep_region(region, profiler->arena));
    return number;
}

static const struct tensor_layout *make_layout(struct profiler *profiler, int number,
                                               const struct layer_shards *shards, const struct tensor *tensor,
                                               const int *regions)
{
    struct tensor_layout *layout = NEW(profiler->arena, struct tensor_layout);
    *layout = (struct tensor_layout){number, tensor};
    struct table known = {0};
    for (int s = 0; s < shards->count; s++) {
        const struct region region = profiler->regions.items[regions[s]];
        if (region.count == 0)
            continue;
        const int part = IDENTIFY(&known, &profiler->scratch, regions[s]);
        if (part == layout->parts.count)
            PUSH(&profiler->scratch, &layout->parts,
                 (struct layout_part){region, tensor_bytes(tensor, region_volume(region))});
        assert(layout->parts.items);
        PUSH(&profiler->scratch, &layout->parts.items[part].members, shards->items[s].member);
    }
    layout->parts.items =
        COPY_ARRAY(profiler->arena, struct layout_part, layout->parts.items, layout->parts.count);
    EACH (part, layout->parts)
        part->members = int_list_copy(part->members, profiler->arena);
    return layout;
}

/* Returns the layout of an input, or of the output if `input` is NONE. */
static const struct tensor_layout *layout_of(struct profiler *profiler, const struct layer_shards *shards,
                                             int input)
{
    int *regions = NEW_ARRAY(&profiler->scratch, int, shards->count);
    for (int s = 0; s < shards->count; s++) {
        const struct shard *shard = &shards->items[s];
        regions[s] = number_region(profiler, input == NONE ? shard->held : shard->needs[input].region);
    }
    const int index = input == NONE ? shards->layer->output.tensor : shards->items[0].needs[input].tensor;
    const struct tensor *tensor = &shards->workload->tensors.items[index];
    DESCRIBE(&profiler->words, profiler->arena, tensor->bytes, tensor->elements);
    for (int s = 0; s < shards->count; s++)
        DESCRIBE(&profiler->words, profiler->arena,
                 (int64_t)regions[s] * INT32_MAX + shards->items[s].member);
    const int number = identify(&profiler->known_layouts, &profiler->words, profiler->arena);
    if (number == profiler->layouts.count)
        PUSH(profiler->arena, &profiler->layouts, make_layout(profiler, number, shards, tensor, regions));
    return profiler->layouts.items[number];
}

static double phase_s(const struct profiler *profiler, int design_index, const struct work *work)
{
    const struct design *design = &profiler->platform->designs.items[design_index];
    return design_time_s(design, work) +
           (profiler->adds_backward ? design_backward_s(design, profiler->graph->workload, work) : 0);
}

/* Shards with equal work are timed once. */
static void time_shards(struct profiler *profiler, const struct layer_shards *shards, struct profile *profile)
{
    const int count = shards->count;
    const int design_count = profiler->platform->designs.count;
    double *times_s = NEW_ARRAY(profiler->arena, double, (int64_t)design_count *count);
    struct work *works = NEW_ARRAY(&profiler->scratch, struct work, count);
    double *energies_j =
        profiler->wants_energy ? NEW_ARRAY(profiler->arena, double, (int64_t)design_count *count) : NULL;
    profile->is_free = true;
    for (int s = 0; s < count; s++) {
        /* The phases of a shard differ by rounding only, so its longest, piece 0, stands for them all. */
        const struct shard *shard = &shards->items[s];
        const struct tile tile = shard_phase(shards, shard, shard->ring_position);
        works[s] = tile_work(shards->workload, shards->layer, &tile, &profiler->scratch);
        int alike = 0;
        while (alike < s && !works_equal(&works[alike], &works[s]))
            alike++;
        for (int d = 0; d < design_count; d++) {
            times_s[d * count + s] = alike < s ? times_s[d * count + alike]
                                               : shards->phase_count * phase_s(profiler, d, &works[s]);
            profile->is_free = profile->is_free && times_s[d * count + s] == 0;
            const struct design *design = &profiler->platform->designs.items[d];
            if (energies_j)
                energies_j[d * count + s] = shards->phase_count * design_energy_j(design, &works[s]) +
                                            design_busy_w(design) * times_s[d * count + s];
        }
    }
    profile->times_s = times_s;
    profile->energies_j = energies_j;
}

/* A profile serves every design, so it counts the widest accumulator among them. */
static const struct design *widest_accumulator(const struct platform *platform)
{
    const struct design *widest = platform->designs.items;
    EACH (design, platform->designs)
        if (design->accumulator &&
            (!widest->accumulator || design->accumulator->bits > widest->accumulator->bits))
            widest = design;
    return widest;
}

static void weigh_shards(struct profiler *profiler, const struct layer_shards *shards,
                         struct profile *profile)
{
    const struct workload *workload = shards->workload;
    int64_t *weight_bytes = NEW_ARRAY(profiler->arena, int64_t, shards->count);
    int64_t *load_bytes = NEW_ARRAY(profiler->arena, int64_t, shards->count);
    const struct design *widest = widest_accumulator(profiler->platform);
    for (int s = 0; s < shards->count; s++) {
        const struct shard *shard = &shards->items[s];
        int64_t buffer_bytes = shard_made_bytes(shards, shard, widest);
        if (inference_can_work_in_place(shards->layer))
            buffer_bytes = 0;
        for (int input = 0; input < shards->layer->inputs.count; input++) {
            const int64_t bytes = access_bytes(workload, shard->needs[input]);
            const bool is_weight = workload->tensors.items[shard->needs[input].tensor].kind == TENSOR_WEIGHT;
            weight_bytes[s] += is_weight ? bytes : 0;
            load_bytes[s] += is_weight ? shard_load_bytes(shards, shard, input) : 0;
            buffer_bytes += (is_weight ? 0 : bytes) + (input == shards->shared_input ? bytes : 0);
        }
        profile->buffer_bytes = max_int64(profile->buffer_bytes, buffer_bytes);
    }
    profile->weight_bytes = weight_bytes;
    profile->load_bytes = load_bytes;
}

static void add_ring(struct profiler *profiler, const struct layer_shards *shards, ring_list *rings,
                     int_list team, int64_t bytes, int steps)
{
    struct ring_traffic ring = {int_list_copy(team, profiler->arena), bytes, steps};
    EACH (member, ring.members)
        *member = shards->items[*member].member;
    PUSH(profiler->arena, rings, ring);
}

static void find_rings(struct profiler *profiler, const struct layer_shards *shards, struct profile *profile)
{
    const struct design *widest = widest_accumulator(profiler->platform);
    const int rounds = shards->sharding.reduction == REDUCTION_SCATTER ? 1 : 2;
    EACH (team, shards->rings)
        add_ring(profiler, shards, &profile->passes, *team,
                 access_bytes(shards->workload, shards->items[team->items[0]].needs[shards->shared_input]),
                 1);
    EACH (team, shards->reductions)
        add_ring(profiler, shards, &profile->reductions, *team,
                 divide_up(shard_made_bytes(shards, &shards->items[team->items[0]], widest), team->count),
                 rounds * (team->count - 1));
    EACH (team, shards->statistics)
        add_ring(profiler, shards, &profile->statistics, *team,
                 divide_up(shard_statistic_bytes(shards, &shards->items[team->items[0]]), team->count),
                 2 * (team->count - 1));
}

/* Returns the teams of shards that read the same weights. All weights are taken to have the same readers as
 * the largest. */
static team_list weight_teams(struct profiler *profiler, const struct layer_shards *shards,
                              const struct profile *profile)
{
    const struct operand *largest = NULL;
    const struct tensor *tensors = shards->workload->tensors.items;
    for (int input = 0; input < shards->layer->inputs.count; input++) {
        const struct operand *operand = &shards->layer->inputs.items[input];
        if (!profile->inputs[input] &&
            (!largest || tensors[operand->tensor].bytes > tensors[largest->tensor].bytes))
            largest = operand;
    }
    return largest ? layer_shards_teams(shards, dimensions_absent_from(shards->layer, largest),
                                        &profiler->scratch)
                   : (team_list){0};
}

/* With multicast, shards that load the same weights are listed together. Picked rows differ, and shared
 * shards each start with a different piece. */
static void list_weight_loads(struct profiler *profiler, const struct layer_shards *shards,
                              struct profile *profile)
{
    const bool has_common_loads = profiler->platform->has_multicast &&
                                  profile->load_bytes[0] == profile->weight_bytes[0] &&
                                  (shards->shared_input == NONE || profile->inputs[shards->shared_input]);
    const team_list teams = has_common_loads ? weight_teams(profiler, shards, profile) : (team_list){0};
    bool *is_listed = NEW_ARRAY(&profiler->scratch, bool, shards->count);
    RESERVE(profiler->arena, &profile->weight_loads, shards->count);
    EACH (team, teams) {
        EACH (s, *team) {
            PUSH(profiler->arena, &profile->weight_loads, (struct weight_load){*s, s > team->items});
            is_listed[*s] = true;
        }
    }
    for (int s = 0; s < shards->count; s++)
        if (!is_listed[s])
            PUSH(profiler->arena, &profile->weight_loads, (struct weight_load){s});
}

/* Finds the rings that add up gradients. */
static void find_syncs(struct profiler *profiler, const struct layer_shards *shards, struct profile *profile)
{
    const team_list teams = weight_teams(profiler, shards, profile);
    const int64_t bucket_bytes = max_int64(profile->weight_bytes[0], stack_none()->bucket_bytes);
    profile->bucket_share = (double)profile->weight_bytes[0] / (double)bucket_bytes;
    EACH (team, teams)
        add_ring(profiler, shards, &profile->syncs, *team, divide_up(bucket_bytes, team->count),
                 team->count - 1);
}

static const struct device_mesh *keep_mesh(const struct device_mesh *mesh, struct arena *arena)
{
    struct device_mesh *kept = COPY_ARRAY(arena, struct device_mesh, mesh, 1);
    for (int c = 0; c < kept->cut_count; c++)
        kept->cuts[c].cut = cut_copy(&kept->cuts[c].cut, arena);
    return kept;
}

static const struct profile *make_profile(struct profiler *profiler, int layer,
                                          const struct sharding *sharding, const struct device_mesh *mesh)
{
    arena_clear(&profiler->scratch);
    const struct unit_graph *graph = profiler->graph;
    const struct layer_shards shards =
        layer_shards_create(graph->workload, graph->assignments, layer, sharding, mesh, &profiler->scratch);
    struct profile *profile = NEW(profiler->arena, struct profile);
    profile->held = keep_mesh(&shards.held, profiler->arena);
    profile->phase_count = shards.phase_count;
    profile->output = layout_of(profiler, &shards, NONE);
    profile->inputs = NEW_ARRAY(profiler->arena, const struct tensor_layout *, shards.layer->inputs.count);
    for (int input = 0; input < shards.layer->inputs.count; input++) {
        const bool is_weight =
            graph->workload->tensors.items[shards.items[0].needs[input].tensor].kind == TENSOR_WEIGHT;
        profile->inputs[input] = is_weight ? NULL : layout_of(profiler, &shards, input);
    }
    EACH (shard, shards)
        PUSH(profiler->arena, &profile->members, shard->member);
    time_shards(profiler, &shards, profile);
    weigh_shards(profiler, &shards, profile);
    list_weight_loads(profiler, &shards, profile);
    find_rings(profiler, &shards, profile);
    if (profiler->adds_backward)
        find_syncs(profiler, &shards, profile);
    return profile;
}

const struct profile *profile_of(struct profiler *profiler, int layer, const struct sharding *sharding,
                                 const struct device_mesh *mesh)
{
    description *words = &profiler->words;
    DESCRIBE(words, profiler->arena, profiler->graph->layer_kinds[layer], sharding->shared_dimension,
             sharding->reduction == REDUCTION_SCATTER ? sharding->scatter_dimension + 1 : NONE);
    for (int c = 0; c < sharding->return_count; c++)
        DESCRIBE(words, profiler->arena, -sharding->returns[c].parts, sharding->returns[c].dimension);
    describe_mesh(words, mesh, profiler->arena);
    const int number = identify(&profiler->known_profiles, words, profiler->arena);
    if (number == profiler->profiles.count)
        PUSH(profiler->arena, &profiler->profiles, make_profile(profiler, layer, sharding, mesh));
    return profiler->profiles.items[number];
}
