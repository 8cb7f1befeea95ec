/* Computes and caches the times of choices and of the hand-overs between them. Transfers are added to a load,
 * which sums their bytes on each link and gives the time of the busiest. */
#include "mapping/estimate/estimate.h"

#include <math.h>

#include "mapping/estimate/estimator.h"
#include "mapping/estimate/probe.h"
#include "mapping/memory/rules.h"
#include "mapping/plan/plan.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"

/* A fixed, direct-mapped cache: a search meets millions of hand-overs, and most only for a while. */
enum { HANDOVER_CACHE_SIZE = 1 << 18 };

/* A hand-over of more transfers than this is slow to estimate, slower to replay and never a good idea, so it
 * is given a time that no search will choose. */
enum { MOST_TRANSFERS = 4096 };

struct estimator *estimator_create(const struct unit_graph *graph, const struct platform *platform,
                                   enum mode mode, bool overlap, struct arena *arena)
{
    struct estimator *estimator = NEW(arena, struct estimator);
    *estimator = (struct estimator){
        .graph = graph,
        .platform = platform,
        .overlap = overlap,
        .most_transfers = MOST_TRANSFERS,
        .profiler = {graph, platform, arena, mode == MODE_TRAINING},
        .load = load_create(platform, arena),
        .assigned_bytes = NEW_ARRAY(arena, int64_t, platform->accelerator_count),
        .handovers = NEW_ARRAY(arena, struct handover, HANDOVER_CACHE_SIZE),
        .network_times_s = NEW_ARRAY(arena, double, platform->designs.count),
        .arena = arena,
    };
    return estimator;
}

void estimator_free(struct estimator *estimator)
{
    arena_free(&estimator->profiler.scratch);
    arena_free(&estimator->scratch);
}

void estimator_limit_transfers(struct estimator *estimator, int64_t most)
{
    estimator->most_transfers = min_int64(most, MOST_TRANSFERS);
}

void estimator_stream_all(struct estimator *estimator)
{
    estimator->streams_all = true;
}

void estimator_price_energy(struct estimator *estimator, double s_per_j)
{
    estimator->s_per_j = s_per_j;
    estimator->profiler.wants_energy = s_per_j > 0;
}

/* Returns the time of the flows on the load if they run so many times, and meters their energy. */
static double run_flows_s(struct estimator *estimator, int repeats)
{
    estimator->spent_j += repeats * load_energy_j(estimator->load);
    return repeats * load_drain_s(estimator->load);
}

/* The backward pass mirrors the traffic of the forward one. */
static int directions(const struct estimator *estimator)
{
    return estimator->profiler.adds_backward ? 2 : 1;
}

static struct set_traits measure_set(struct estimator *estimator, int_list members)
{
    enum { MOST_SENDERS = 7, PROBE_BYTES = 1 << 30 };
    const int count = members.count;
    const int senders = (int)min_int64(count - 1, MOST_SENDERS);
    struct shift shifts[MOST_SENDERS];
    for (int s = 0; s < senders; s++)
        shifts[s] = (struct shift){members, 0, count, count - (s + 1) * count / (senders + 1), true};
    struct set_traits traits = {
        count, INT64_MAX, probe_s_per_byte(estimator->load, shifts, senders, PROBE_BYTES),
        .latency_s = probe_s_per_byte(estimator->load, shifts, senders, 1),
        probe_s_per_byte(estimator->load, &(struct shift){members, 0, count, 1, true}, 1, 1)};
    EACH (member, members) {
        const int store = platform_backing_store(estimator->platform, *member);
        traits.memory_bytes =
            min_int64(traits.memory_bytes, estimator->platform->nodes.items[*member].memory_bytes);
        if (store != NONE)
            load_add(estimator->load, store, *member, PROBE_BYTES);
    }
    traits.store_s_per_byte = load_drain_s(estimator->load) / PROBE_BYTES;
    return traits;
}

int estimator_add_set(struct estimator *estimator, int_list accelerators)
{
    const int set = identify_list(&estimator->known_sets, accelerators, estimator->arena);
    if (set == estimator->sets.count) {
        PUSH(estimator->arena, &estimator->sets, int_list_copy(accelerators, estimator->arena));
        PUSH(estimator->arena, &estimator->set_traits, measure_set(estimator, accelerators));
    }
    return set;
}

int_list estimator_set(const struct estimator *estimator, int set)
{
    return estimator->sets.items[set];
}

struct set_traits estimator_set_traits(const struct estimator *estimator, int set)
{
    return estimator->set_traits.items[set];
}

/* Sends a part unless the receiver holds it, and says whether it did. Only a few holders are considered. */
static bool send_part(struct estimator *estimator, const struct layout_part *piece, const int *from,
                      int receiver, int64_t bytes, bool was_just_sent)
{
    enum { MOST_HOLDERS = 8 };
    EACH (holder, piece->members)
        if (from[*holder] == receiver)
            return false;
    int_list holders = piece->members;
    if (holders.count > MOST_HOLDERS)
        holders = (int_list){holders.items + receiver % (holders.count - MOST_HOLDERS + 1), MOST_HOLDERS};
    const int holder =
        nearest_holder(estimator->platform, holders, from, estimator->assigned_bytes, receiver);
    estimator->assigned_bytes[holder] += bytes;
    load_add_piece(estimator->load, from[holder], receiver, bytes, was_just_sent);
    return true;
}

static double drain_s(struct estimator *estimator, const struct tensor_layout *held)
{
    EACH (piece, held->parts)
        EACH (holder, piece->members)
            estimator->assigned_bytes[*holder] = 0;
    return run_flows_s(estimator, 1);
}

static double work_out_handover_s(struct estimator *estimator, const struct tensor_layout *held, int from_set,
                                  const struct tensor_layout *wanted, int to_set)
{
    const int *from = estimator->sets.items[from_set].items;
    const int *to = estimator->sets.items[to_set].items;
    int64_t transfers = 0;
    EACH (need, wanted->parts) {
        for (int p = 0; p < held->parts.count && transfers <= estimator->most_transfers; p++) {
            const struct layout_part *piece = &held->parts.items[p];
            const int64_t elements = region_overlap(piece->region, need->region);
            const int64_t bytes = elements > 0 ? tensor_bytes(held->tensor, elements) : 0;
            const int64_t before = transfers;
            for (int m = 0; elements > 0 && m < need->members.count; m++)
                transfers +=
                    send_part(estimator, piece, from, to[need->members.items[m]], bytes, transfers > before);
        }
    }
    return drain_s(estimator, held) + (transfers > estimator->most_transfers ? PROHIBITIVE_S : 0);
}

static double handover_s(struct estimator *estimator, const struct tensor_layout *held, int from_set,
                         const struct tensor_layout *wanted, int to_set)
{
    if (from_set == to_set && (held == wanted || estimator->platform->conventions.is_free[TRAFFIC_RESHARDS]))
        return 0;
    const struct handover key = {held->number + 1, wanted->number, from_set, to_set};
    const uint64_t mixed = (uint64_t)key.held * 0x9e3779b97f4a7c15U +
                           (uint64_t)key.wanted * 0xc2b2ae3d27d4eb4fU +
                           (uint64_t)from_set * 0x165667b19e3779f9U + (uint64_t)to_set * 0xd6e8feb86659fd93U;
    struct handover *entry = &estimator->handovers[(mixed >> 40U) % HANDOVER_CACHE_SIZE];
    if (entry->held != key.held || entry->wanted != key.wanted || entry->from_set != from_set ||
        entry->to_set != to_set) {
        const double before_j = estimator->spent_j;
        *entry = key;
        entry->time_s =
            directions(estimator) * work_out_handover_s(estimator, held, from_set, wanted, to_set);
        entry->energy_j = estimator->spent_j - before_j;
        estimator->spent_j = before_j;
    }
    estimator->spent_j += entry->energy_j;
    return entry->time_s;
}

static double rings_s(struct estimator *estimator, ring_list rings, const int *nodes)
{
    int steps = 0;
    EACH (ring, rings) {
        const int_list members = ring->members;
        for (int m = 0; m < members.count; m++)
            load_add(estimator->load, nodes[members.items[m]], nodes[members.items[(m + 1) % members.count]],
                     ring->bytes);
        steps = (int)max_int64(steps, ring->steps);
    }
    return run_flows_s(estimator, directions(estimator) * steps);
}

/* Times rings that reduce. If the platform has a collective library, its algorithm is used instead. */
static double collectives_s(struct estimator *estimator, ring_list rings, const int *nodes)
{
    if (estimator->platform->conventions.is_free[TRAFFIC_COLLECTIVES])
        return 0;
    if (!estimator->platform->library)
        return rings_s(estimator, rings, nodes);
    struct arena scratch = {0};
    double beyond_s = 0;
    EACH (ring, rings) {
        const int_list members = int_list_copy(ring->members, &scratch);
        EACH (member, members)
            *member = nodes[*member];
        const struct collective collective = {
            ring->steps < members.count ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE, NULL,
            members.items, members.count, ring->bytes * members.count};
        beyond_s =
            fmax(beyond_s, collective_add_load(&collective, estimator->platform, estimator->load, &scratch));
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    return directions(estimator) * (beyond_s + run_flows_s(estimator, 1));
}

/* Tiles may load the same piece several times. */
static int64_t reloaded_bytes(const struct sharding *sharding, const struct operand *operand, int64_t bytes)
{
    const struct operand_tiling tiling = sharding_operand_tiling(sharding, operand);
    return bytes * (tiling.loads / tiling.pieces);
}

static void add_streams(struct estimator *estimator, int layer, const struct profile *profile,
                        const int *nodes, const struct sharding *sharding)
{
    const struct workload *workload = estimator->graph->workload;
    const struct operand *weight = layer_largest_weight(workload, &workload->layers.items[layer]);
    EACH (load, profile->weight_loads) {
        const int node = nodes[profile->members.items[load->shard]];
        load_add_piece(estimator->load, platform_backing_store(estimator->platform, node), node,
                       reloaded_bytes(sharding, weight, profile->load_bytes[load->shard]),
                       load->is_same_piece);
    }
}

/* A spilled input also had to be written, which is taken to cost as much as its hand-over would. */
static void add_loads(struct estimator *estimator, int layer, const struct profile *profile, const int *nodes,
                      const struct sharding *sharding)
{
    const struct unit_graph *graph = estimator->graph;
    const struct platform *platform = estimator->platform;
    const struct layer *nest = &graph->workload->layers.items[layer];
    const bool is_head = graph->layer_slots[layer] == 0;
    for (int input = 0; input < nest->inputs.count; input++) {
        const int source = unit_graph_source(graph, layer, input);
        const bool is_loaded = source == NONE ? platform->host != NONE
                                              : sharding->activations == ACTIVATIONS_SPILLED &&
                                                    graph->layer_units[source] != graph->layer_units[layer] &&
                                                    !(is_head && sharding->is_depth_first);
        if (!profile->inputs[input] || !is_loaded)
            continue;
        EACH (need, profile->inputs[input]->parts) {
            const int64_t bytes =
                reloaded_bytes(sharding, is_head ? &nest->inputs.items[input] : NULL, need->bytes);
            EACH (member, need->members)
                load_add_piece(estimator->load,
                               source == NONE ? platform->host
                                              : platform_backing_store(platform, nodes[*member]),
                               nodes[*member], bytes, member > need->members.items);
        }
    }
    if (sharding->weights == WEIGHTS_STREAMED && is_head)
        add_streams(estimator, layer, profile, nodes, sharding);
}

/* Inputs and streamed weights come together; an output goes to the host afterwards. */
static double store_traffic_s(struct estimator *estimator, int layer, const struct profile *profile,
                              const int *nodes, const struct sharding *sharding)
{
    const int host = estimator->platform->host;
    add_loads(estimator, layer, profile, nodes, sharding);
    const double inward_s = run_flows_s(estimator, 1);
    if (host == NONE || !estimator->graph->is_output[layer])
        return inward_s;
    EACH (piece, profile->output->parts)
        send_part(estimator, piece, nodes, host, piece->bytes, false);
    return inward_s + drain_s(estimator, profile->output);
}

static double slot_traffic_s(struct estimator *estimator, int unit, const struct choice *choice, int slot)
{
    const struct unit_graph *graph = estimator->graph;
    const int layer = graph->units.items[unit].layers.items[slot];
    const struct profile *profile = choice->profiles[slot];
    const int *nodes = estimator->sets.items[choice->set].items;
    double time_s = collectives_s(estimator, profile->reductions, nodes);
    time_s += collectives_s(estimator, profile->statistics, nodes);
    time_s += store_traffic_s(estimator, layer, profile, nodes, &choice->sharding);
    for (int input = 0; input < graph->workload->layers.items[layer].inputs.count; input++) {
        const int source = unit_graph_source(graph, layer, input);
        if (source != NONE && graph->layer_units[source] == unit)
            time_s += handover_s(estimator, choice->profiles[graph->layer_slots[source]]->output, choice->set,
                                 profile->inputs[input], choice->set);
    }
    return time_s;
}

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
            collectives_s(estimator, choice->profiles[slot]->syncs, estimator->sets.items[set].items);
        weigh_slot(estimator->graph, estimator->graph->units.items[unit].layers.items[slot], choice);
    }
    choice->traffic_j = estimator->spent_j;
    if (sharding->weights == WEIGHTS_STREAMED) {
        add_streams(estimator, unit_head(estimator->graph, unit), choice->profiles[0],
                    estimator->sets.items[set].items, sharding);
        choice->load_s = load_drain_s(estimator->load);
    }
    if (!platform_allows_set(estimator->platform, estimator->sets.items[set]))
        traffic_s[0] += PROHIBITIVE_S;
    choice->gather_s =
        estimator->platform->conventions.is_free[TRAFFIC_RESHARDS] ? 0 : gather_s(estimator, unit, choice);
    choice->pass_s = rings_s(estimator, choice->profiles[0]->passes, estimator->sets.items[set].items);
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

double units_time_s(struct estimator *estimator, int design, int first, int end)
{
    const struct sharding whole = sharding_whole();
    const struct device_mesh mesh = mesh_of_sharding(&whole);
    double time_s = 0;
    for (int unit = first; unit < end; unit++)
        EACH (layer, estimator->graph->units.items[unit].layers)
            time_s += profile_of(&estimator->profiler, *layer, &whole, &mesh)->times_s[design];
    return time_s;
}

double network_time_s(struct estimator *estimator, int design)
{
    if (estimator->network_times_s[design] == 0)
        estimator->network_times_s[design] =
            units_time_s(estimator, design, 0, estimator->graph->units.count);
    return estimator->network_times_s[design];
}

double edge_tensor_s(struct estimator *estimator, struct edge_tensor tensor, const struct choice *from,
                     const struct choice *to)
{
    return handover_s(estimator, from->profiles[tensor.from_slot]->output, from->set,
                      to->profiles[tensor.to_slot]->inputs[tensor.input], to->set);
}

double edge_time_s(struct estimator *estimator, const struct edge *edge, const struct choice *from,
                   const struct choice *to)
{
    double time_s = 0;
    EACH (tensor, edge->tensors)
        time_s += edge_tensor_s(estimator, *tensor, from, to);
    return time_s;
}
