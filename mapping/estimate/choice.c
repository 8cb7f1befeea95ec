/* Builds and caches the choices of a unit. A choice has a profile for each layer of the unit, from which its
 * memory and its compute time follow. traffic.c times its transfers. */
#include <math.h>

#include "mapping/backward_needs.h"
#include "mapping/estimate/estimator.h"
#include "mapping/follow.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"

static const struct profile *profile_slot(struct estimator *estimator, int unit, const struct choice *choice,
                                          int slot)
{
    const struct unit_graph *graph = estimator->graph;
    const int layer = graph->units.items[unit].layers.items[slot];
    if (slot == 0) {
        struct sharding untiled = choice->sharding;
        untiled.tile_cut_count = 0;
        const struct device_mesh mesh = mesh_of_sharding(&untiled);
        return profile_of(&estimator->profiler, layer, &untiled, &mesh);
    }
    const int followed = followed_layer(graph->workload, graph->assignments, layer);
    const struct device_mesh mesh = mesh_following(graph->workload, graph->assignments, layer,
                                                   choice->profiles[graph->layer_slots[followed]]->held);
    const struct sharding plain = sharding_whole();
    return profile_of(&estimator->profiler, layer, &plain, &mesh);
}

static int64_t whole_weight_bytes(const struct workload *workload, const struct layer *layer)
{
    int64_t bytes = 0;
    EACH (input, layer->inputs)
        if (workload->tensors.items[input->tensor].kind == TENSOR_WEIGHT)
            bytes += workload->tensors.items[input->tensor].bytes;
    return bytes;
}

static void weigh_slot(const struct unit_graph *graph, int l, struct choice *choice)
{
    const struct workload *workload = graph->workload;
    const struct layer *layer = &workload->layers.items[l];
    const int slot = graph->layer_slots[l];
    const struct profile *profile = choice->profiles[slot];
    int64_t weight_bytes = 0;
    for (int s = 0; s < profile->members.count; s++)
        weight_bytes = max_int64(
            weight_bytes, (is_resident(choice, slot) ? profile->weight_bytes : profile->load_bytes)[s]);
    choice->repeated_bytes +=
        max_int64(0, weight_bytes - divide_up(whole_weight_bytes(workload, layer), profile->members.count));
    if (training_keeps(workload, layer->output.tensor))
        choice->kept_bytes += profile->output->parts.items[0].bytes;
    *(is_resident(choice, slot) ? &choice->weight_bytes : &choice->streamed_bytes) += weight_bytes;
    choice->activation_bytes = max_int64(choice->activation_bytes, profile->buffer_bytes);
    const int64_t loaded_bytes =
        choice->load_pieces > 1 ? 2 * weight_bytes / choice->load_pieces : weight_bytes;
    choice->buffer_bytes =
        max_int64(choice->buffer_bytes, profile->buffer_bytes / sharding_tile_count(&choice->sharding) +
                                            (is_resident(choice, slot) ? 0 : loaded_bytes));
}

/* The first member's first tile stands for all. */
static const double *tile_slowdowns(struct estimator *estimator, const struct layer *layer,
                                    const struct sharding *sharding)
{
    struct sharding untiled = *sharding;
    untiled.tile_cut_count = 0;
    struct arena scratch = {0};
    const struct work tile = sharding_first_work(estimator->graph->workload, layer, sharding, &scratch);
    const struct work shard = sharding_first_work(estimator->graph->workload, layer, &untiled, &scratch);
    arena_free(&scratch);
    double *slowdowns = NEW_ARRAY(estimator->arena, double, estimator->platform->designs.count);
    for (int d = 0; d < estimator->platform->designs.count; d++) {
        const struct design *design = &estimator->platform->designs.items[d];
        const double shard_s = design_time_s(design, &shard);
        slowdowns[d] = shard_s > 0 ? fmax(1, design_time_s(design, &tile) / shard_s * (double)shard.points /
                                                 (double)max_int64(1, tile.points))
                                   : 1;
    }
    return slowdowns;
}

/* Returns the time for what the member that reads most needs beyond an even share of the input. */
static double gather_s(const struct estimator *estimator, int unit, const struct choice *choice)
{
    const int layer = unit_head(estimator->graph, unit);
    const struct profile *profile = choice->profiles[0];
    double bytes = 0;
    for (int input = 0; input < unit_layer(estimator->graph, unit)->inputs.count; input++) {
        if (unit_graph_source(estimator->graph, layer, input) == NONE)
            continue;
        double most_bytes = 0;
        double all_bytes = 0;
        EACH (need, profile->inputs[input]->parts) {
            most_bytes = fmax(most_bytes, (double)need->bytes);
            all_bytes += (double)need->bytes;
        }
        bytes += most_bytes -
                 fmin(all_bytes, (double)profile->inputs[input]->tensor->bytes) / profile->members.count;
    }
    return bytes * estimator_set_traits(estimator, choice->set).s_per_byte;
}

static const struct choice *make_choice(struct estimator *estimator, int unit, int set,
                                        const struct sharding *sharding)
{
    const int slot_count = estimator->graph->units.items[unit].layers.count;
    struct choice *choice = NEW(estimator->arena, struct choice);
    double *traffic_s = NEW_ARRAY(estimator->arena, double, slot_count);
    *choice = (struct choice){estimator->choices.count, set, sharding_copy(sharding, estimator->arena),
                              NEW_ARRAY(estimator->arena, const struct profile *, slot_count), traffic_s};
    const struct layer *head = unit_layer(estimator->graph, unit);
    choice->streams_all = estimator->streams_all;
    choice->load_pieces =
        sharding_operand_tiling(sharding, layer_largest_weight(estimator->graph->workload, head)).pieces;
    choice->tile_slowdowns = sharding->tile_cut_count > 0 ? tile_slowdowns(estimator, head, sharding) : NULL;
    estimator->spent_j = 0;
    for (int slot = 0; slot < slot_count; slot++) {
        choice->profiles[slot] = profile_slot(estimator, unit, choice, slot);
        traffic_s[slot] = slot_traffic_s(estimator, unit, choice, slot);
        choice->sync_s +=
            choice->profiles[slot]->bucket_share *
            reductions_time_s(estimator, choice->profiles[slot]->syncs, estimator->sets.items[set].items);
        weigh_slot(estimator->graph, estimator->graph->units.items[unit].layers.items[slot], choice);
    }
    choice->traffic_j = estimator->spent_j;
    if (sharding->weights == WEIGHTS_STREAMED)
        choice->load_s = streamed_weights_s(estimator, unit, choice);
    if (!platform_allows_set(estimator->platform, estimator->sets.items[set]))
        traffic_s[0] += PROHIBITIVE_S;
    choice->gather_s =
        estimator->platform->conventions.is_free[TRAFFIC_RESHARDS] ? 0 : gather_s(estimator, unit, choice);
    choice->pass_s = rings_time_s(estimator, choice->profiles[0]->passes, estimator->sets.items[set].items);
    choice->traffic_j += (estimator->spent_j - choice->traffic_j) * (choice->profiles[0]->phase_count - 1);
    return choice;
}

const struct choice *estimator_choice(struct estimator *estimator, int unit, int set,
                                      const struct sharding *sharding)
{
    struct sharding streamed;
    if (estimator->streams_all) {
        streamed = *sharding;
        streamed.weights = WEIGHTS_STREAMED;
        sharding = &streamed;
    }
    DESCRIBE(&estimator->words, estimator->arena,
             (int64_t)estimator->graph->units.items[unit].kind * INT32_MAX + set);
    describe_sharding(&estimator->words, sharding, estimator->arena);
    const int number = identify(&estimator->known_choices, &estimator->words, estimator->arena);
    if (number == estimator->choices.count) {
        const struct choice *choice = make_choice(estimator, unit, set, sharding);
        PUSH(estimator->arena, &estimator->choices, choice);
    }
    return estimator->choices.items[number];
}

double slot_compute_s(const struct estimator *estimator, const struct choice *choice, int slot,
                      const int *designs)
{
    const struct profile *profile = choice->profiles[slot];
    const int *nodes = estimator->sets.items[choice->set].items;
    const int count = profile->members.count;
    double slowest_s = 0;
    for (int s = 0; !profile->is_free && s < count; s++) {
        const double time_s = profile->times_s[designs[nodes[profile->members.items[s]]] * count + s];
        slowest_s = time_s > slowest_s ? time_s : slowest_s;
    }
    if (slot == 0 && choice->tile_slowdowns)
        return slowest_s * choice->tile_slowdowns[designs[nodes[0]]];
    if (profile->phase_count == 1)
        return slowest_s;
    const double phase_s = slowest_s / profile->phase_count;
    const double stall_s = estimator->overlap ? fmax(0, choice->pass_s - phase_s) : choice->pass_s;
    return slowest_s + (profile->phase_count - 1) * stall_s;
}

double choice_time_s(const struct estimator *estimator, int unit, const struct choice *choice,
                     const int *designs)
{
    double time_s = 0;
    for (int slot = 0; slot < estimator->graph->units.items[unit].layers.count; slot++) {
        const double compute_s = slot_compute_s(estimator, choice, slot, designs);
        time_s += compute_s + choice->traffic_s[slot] -
                  hidden_by_tiles_s(choice, compute_s, choice->traffic_s[slot]);
    }
    return time_s;
}
