#include "mapping/estimate/profile.h"

#include <assert.h>

#include "mapping/plan/layer_shards.h"
#include "sim/base/number.h"
#include "sim/workload/likeness.h"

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
    describe_word(&profiler->words, region.count, profiler->arena);
    EACH (box, region) {
        for (int a = 0; a < box->rank; a++) {
            describe_word(&profiler->words, box->axes[a].count, profiler->arena);
            EACH (span, box->axes[a]) {
                describe_word(&profiler->words, span->begin, profiler->arena);
                describe_word(&profiler->words, span->end, profiler->arena);
            }
        }
    }
    const int number = identify(&profiler->known_regions, &profiler->words, profiler->arena);
    if (number == profiler->regions.count)
        PUSH(profiler->arena, &profiler->regions, keep_region(region, profiler->arena));
    return number;
}

static const struct pattern *make_pattern(struct profiler *profiler, const struct spread *spread,
                                          const struct tensor *tensor, const int *regions)
{
    struct pattern *pattern = NEW(profiler->arena, struct pattern);
    *pattern = (struct pattern){profiler->patterns.count, tensor};
    struct table patch_of_region = {0};
    LIST(struct patch) patches = {0};
    for (int s = 0; s < spread->shards.count; s++) {
        const struct region region = profiler->regions.items[regions[s]];
        if (region.count == 0)
            continue;
        if (table_get(&patch_of_region, &regions[s], sizeof *regions) == NONE) {
            table_put(&patch_of_region, &profiler->scratch, &regions[s], sizeof *regions, patches.count);
            PUSH(&profiler->scratch, &patches,
                 (struct patch){region, tensor_bytes(tensor, region_volume(region))});
        }
        assert(patches.items);
        struct patch *patch = &patches.items[table_get(&patch_of_region, &regions[s], sizeof *regions)];
        PUSH(&profiler->scratch, &patch->members, spread->shards.items[s].member);
    }
    EACH (patch, patches)
        patch->members = int_list_copy(patch->members, profiler->arena);
    pattern->patches.items = COPY_ARRAY(profiler->arena, struct patch, patches.items, patches.count);
    pattern->patches.count = pattern->patches.capacity = patches.count;
    return pattern;
}

/* Of an input, or of the output where `input` is NONE. */
static const struct pattern *pattern_of(struct profiler *profiler, const struct spread *spread, int input)
{
    int *regions = NEW_ARRAY(&profiler->scratch, int, spread->shards.count);
    for (int s = 0; s < spread->shards.count; s++) {
        const struct shard *shard = &spread->shards.items[s];
        regions[s] = number_region(profiler, input == NONE ? shard->held : shard->needs[input].region);
    }
    const int index =
        input == NONE ? spread->layer->output.tensor : spread->shards.items[0].needs[input].tensor;
    const struct tensor *tensor = &spread->workload->tensors.items[index];
    describe_word(&profiler->words, tensor->bytes, profiler->arena);
    describe_word(&profiler->words, tensor->elements, profiler->arena);
    for (int s = 0; s < spread->shards.count; s++)
        describe_word(&profiler->words, (int64_t)regions[s] * INT32_MAX + spread->shards.items[s].member,
                      profiler->arena);
    const int number = identify(&profiler->known_patterns, &profiler->words, profiler->arena);
    if (number == profiler->patterns.count) {
        const struct pattern *pattern = make_pattern(profiler, spread, tensor, regions);
        PUSH(profiler->arena, &profiler->patterns, pattern);
    }
    return profiler->patterns.items[number];
}

static double phase_s(const struct profiler *profiler, int design_index, const struct work *work)
{
    const struct design *design = &profiler->platform->designs.items[design_index];
    return design_time_s(design, work) +
           (profiler->adds_backward ? design_backward_s(design, profiler->graph->workload, work) : 0);
}

/* However many shards there are, few differ in their work. */
static void time_shards(struct profiler *profiler, const struct spread *spread, struct profile *profile)
{
    const int count = spread->shards.count;
    const int design_count = profiler->platform->designs.count;
    double *times_s = NEW_ARRAY(profiler->arena, double, (int64_t)design_count *count);
    struct work *works = NEW_ARRAY(&profiler->scratch, struct work, count);
    profile->is_free = true;
    for (int s = 0; s < count; s++) {
        /* The phases of a shard differ by rounding only, so its longest, piece 0, stands for them all. */
        const struct shard *shard = &spread->shards.items[s];
        const struct tile tile = shard_phase(spread, shard, shard->ring_position);
        works[s] = tile_work(spread->workload, spread->layer, &tile, &profiler->scratch);
        int alike = 0;
        while (alike < s && !works_equal(&works[alike], &works[s]))
            alike++;
        for (int d = 0; d < design_count; d++) {
            times_s[d * count + s] = alike < s ? times_s[d * count + alike]
                                               : spread->phase_count * phase_s(profiler, d, &works[s]);
            profile->is_free = profile->is_free && times_s[d * count + s] == 0;
        }
    }
    profile->times_s = times_s;
}

static void weigh_shards(struct profiler *profiler, const struct spread *spread, struct profile *profile)
{
    const struct workload *workload = spread->workload;
    int64_t *weight_bytes = NEW_ARRAY(profiler->arena, int64_t, spread->shards.count);
    for (int s = 0; s < spread->shards.count; s++) {
        const struct shard *shard = &spread->shards.items[s];
        int64_t buffer_bytes =
            access_bytes(workload, (struct access){spread->layer->output.tensor, shard->made});
        if (spread->layer->work == WORK_ACTIVATION || spread->layer->work == WORK_NORM)
            buffer_bytes = 0;
        for (int input = 0; input < spread->layer->inputs.count; input++) {
            const int64_t bytes = access_bytes(workload, shard->needs[input]);
            const bool is_weight = workload->tensors.items[shard->needs[input].tensor].kind == TENSOR_WEIGHT;
            weight_bytes[s] += is_weight ? bytes : 0;
            buffer_bytes += (is_weight ? 0 : bytes) + (input == spread->shared_input ? bytes : 0);
        }
        profile->buffer_bytes = max_int64(profile->buffer_bytes, buffer_bytes);
    }
    profile->weight_bytes = weight_bytes;
}

static void add_circuit(struct profiler *profiler, const struct spread *spread, circuit_list *circuits,
                        int_list team, int64_t bytes, int steps)
{
    struct circuit circuit = {int_list_copy(team, profiler->arena), bytes, steps};
    EACH (member, circuit.members)
        *member = spread->shards.items[*member].member;
    PUSH(profiler->arena, circuits, circuit);
}

static void find_circuits(struct profiler *profiler, const struct spread *spread, struct profile *profile)
{
    const struct shard *shards = spread->shards.items;
    const int rounds = spread->sharding.reduction == REDUCTION_SCATTER ? 1 : 2;
    EACH (team, spread->rings)
        add_circuit(profiler, spread, &profile->passes, *team,
                    access_bytes(spread->workload, shards[team->items[0]].needs[spread->shared_input]), 1);
    EACH (team, spread->reductions) {
        const struct access made = {spread->layer->output.tensor, shards[team->items[0]].made};
        add_circuit(profiler, spread, &profile->reductions, *team,
                    divide_up(access_bytes(spread->workload, made), team->count), rounds * (team->count - 1));
    }
    EACH (team, spread->statistics)
        add_circuit(profiler, spread, &profile->statistics, *team,
                    divide_up(shard_statistic_bytes(spread, &shards[team->items[0]]), team->count),
                    2 * (team->count - 1));
}

/* The largest weight stands for them all in who holds the same. */
static void find_syncs(struct profiler *profiler, const struct spread *spread, struct profile *profile)
{
    const struct operand *largest = NULL;
    const struct tensor *tensors = spread->workload->tensors.items;
    for (int input = 0; input < spread->layer->inputs.count; input++) {
        const struct operand *operand = &spread->layer->inputs.items[input];
        if (!profile->inputs[input] &&
            (!largest || tensors[operand->tensor].bytes > tensors[largest->tensor].bytes))
            largest = operand;
    }
    const team_list teams =
        largest ? spread_teams(spread, dimensions_absent_from(spread->layer, largest), &profiler->scratch)
                : (team_list){0};
    const int64_t bucket_bytes = max_int64(profile->weight_bytes[0], run_settings_default().bucket_bytes);
    profile->bucket_share = (double)profile->weight_bytes[0] / (double)bucket_bytes;
    EACH (team, teams)
        add_circuit(profiler, spread, &profile->syncs, *team, divide_up(bucket_bytes, team->count),
                    team->count - 1);
}

static const struct lattice *keep_lattice(const struct lattice *lattice, struct arena *arena)
{
    struct lattice *kept = COPY_ARRAY(arena, struct lattice, lattice, 1);
    for (int c = 0; c < kept->cut_count; c++)
        kept->cuts[c].cut = cut_copy(&kept->cuts[c].cut, arena);
    return kept;
}

static const struct profile *make_profile(struct profiler *profiler, int layer,
                                          const struct sharding *sharding, const struct lattice *lattice)
{
    arena_clear(&profiler->scratch);
    const struct unit_graph *graph = profiler->graph;
    const struct spread spread =
        spread_create(graph->workload, graph->assignments, layer, sharding, lattice, &profiler->scratch);
    struct profile *profile = NEW(profiler->arena, struct profile);
    profile->held = keep_lattice(&spread.held, profiler->arena);
    profile->phase_count = spread.phase_count;
    profile->output = pattern_of(profiler, &spread, NONE);
    profile->inputs = NEW_ARRAY(profiler->arena, const struct pattern *, spread.layer->inputs.count);
    for (int input = 0; input < spread.layer->inputs.count; input++) {
        const bool is_weight =
            graph->workload->tensors.items[spread.shards.items[0].needs[input].tensor].kind == TENSOR_WEIGHT;
        profile->inputs[input] = is_weight ? NULL : pattern_of(profiler, &spread, input);
    }
    EACH (shard, spread.shards)
        PUSH(profiler->arena, &profile->members, shard->member);
    time_shards(profiler, &spread, profile);
    weigh_shards(profiler, &spread, profile);
    find_circuits(profiler, &spread, profile);
    if (profiler->adds_backward)
        find_syncs(profiler, &spread, profile);
    return profile;
}

const struct profile *profile_of(struct profiler *profiler, int layer, const struct sharding *sharding,
                                 const struct lattice *lattice)
{
    description *words = &profiler->words;
    describe_word(words, profiler->graph->layer_kinds[layer], profiler->arena);
    describe_word(words, sharding->shared_dimension, profiler->arena);
    describe_word(words, sharding->reduction == REDUCTION_SCATTER ? sharding->scatter_dimension + 1 : NONE,
                  profiler->arena);
    describe_lattice(words, lattice, profiler->arena);
    const int number = identify(&profiler->known_profiles, words, profiler->arena);
    if (number == profiler->profiles.count) {
        const struct profile *profile = make_profile(profiler, layer, sharding, lattice);
        PUSH(profiler->arena, &profiler->profiles, profile);
    }
    return profiler->profiles.items[number];
}
