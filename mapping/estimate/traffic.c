/* Times the traffic of a choice, and the hand-overs between choices, which it caches. Transfers are added to
 * a load, which sums their bytes on each link and gives the time of the busiest. */
#include <math.h>

#include "mapping/estimate/estimator.h"
#include "mapping/plan/plan.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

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

double rings_time_s(struct estimator *estimator, ring_list rings, const int *nodes)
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

double reductions_time_s(struct estimator *estimator, ring_list rings, const int *nodes)
{
    if (estimator->platform->conventions.is_free[TRAFFIC_COLLECTIVES])
        return 0;
    if (!estimator->platform->library)
        return rings_time_s(estimator, rings, nodes);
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

double streamed_weights_s(struct estimator *estimator, int unit, const struct choice *choice)
{
    add_streams(estimator, unit_head(estimator->graph, unit), choice->profiles[0],
                estimator->sets.items[choice->set].items, &choice->sharding);
    return load_drain_s(estimator->load);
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

double slot_traffic_s(struct estimator *estimator, int unit, const struct choice *choice, int slot)
{
    const struct unit_graph *graph = estimator->graph;
    const int layer = graph->units.items[unit].layers.items[slot];
    const struct profile *profile = choice->profiles[slot];
    const int *nodes = estimator->sets.items[choice->set].items;
    double time_s = reductions_time_s(estimator, profile->reductions, nodes);
    time_s += reductions_time_s(estimator, profile->statistics, nodes);
    time_s += store_traffic_s(estimator, layer, profile, nodes, &choice->sharding);
    for (int input = 0; input < graph->workload->layers.items[layer].inputs.count; input++) {
        const int source = unit_graph_source(graph, layer, input);
        if (source != NONE && graph->layer_units[source] == unit)
            time_s += handover_s(estimator, choice->profiles[graph->layer_slots[source]]->output, choice->set,
                                 profile->inputs[input], choice->set);
    }
    return time_s;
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
