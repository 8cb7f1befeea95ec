/* Lets a product overlap its collectives. The product runs as two tasks, a lead and the rest. A collective
 * that brings an operand runs beside the lead, and one that takes the result away runs beside the rest.
 *
 * On a ring of n, a product can work on n - 1 pieces before the last has arrived, and can send its first
 * piece after an n-th of its time. The backward pass has two halves: the data's gradient, and then the
 * weights'. */
#include "mapping/lower/lowering.h"

static const struct gather *first_gather(const struct plan *plan, int layer)
{
    const struct placement *placement = &plan->placements[layer];
    for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
        const struct tensor_traffic *traffic = &plan->traffic[placement->shards.items[0].needs[input].tensor];
        const int demand = shard_demand(placement, 0, input);
        if (demand != NONE && traffic->demands.items[demand].gathers.count > 0)
            return &traffic->gathers.items[traffic->demands.items[demand].gathers.items[0]];
    }
    return NULL;
}

struct lead lead_of(const struct lowering *lowering, int layer)
{
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    if (shards->layer->work != WORK_MACS || shards->phase_count > 1 || lowering->plan->waits_for_room ||
        sharding_routes(&shards->sharding))
        return (struct lead){0};
    const bool overlaps = lowering->mapping->platform->stack->overlaps[OVERLAP_ACTIVATIONS];
    const bool is_backward = lowering->pass == PASS_BACKWARD;
    const struct gather *gather = first_gather(lowering->plan, layer);
    if (gather && is_backward && (overlaps || !gather->is_kept))
        return (struct lead){0.5, .on_input = overlaps ? EXCHANGE_OUT_OF_PRODUCT : EXCHANGE_PLAIN};
    if (gather && overlaps)
        return (struct lead){1 - 1.0 / gather->members.count, .on_input = EXCHANGE_INTO_PRODUCT};
    if (!overlaps || shards->reductions.count == 0 || shards->sharding.reduction != REDUCTION_SCATTER)
        return (struct lead){0};
    const double piece = 1.0 / shards->reductions.items[0].count;
    return is_backward ? (struct lead){(1 - piece) / 2, .on_output = EXCHANGE_INTO_PRODUCT}
                       : (struct lead){piece, .on_output = EXCHANGE_OUT_OF_PRODUCT};
}

int split_off_lead(struct lowering *lowering, int task, int first_wait, double share)
{
    struct task_graph *graph = lowering->lowered->graph;
    struct task *lead = &graph->tasks.items[task];
    struct origin origin = *origin_at(lowering, task);
    lowering->lowered->origins.items[lead->origin].kind = ORIGIN_LEAD;
    origin.has_lead = true;
    const struct compute_cost left = {(1 - share) * lead->compute.time_s,
                                      (1 - share) * lead->compute.energy_j};
    lead->compute.time_s -= left.time_s;
    lead->compute.energy_j -= left.energy_j;
    const int rest = add_compute(lowering, left, &origin);
    for (int w = graph->dependencies.count - 1; w >= first_wait; w--) {
        const int before = graph->dependencies.items[w].before;
        if (!origin_at(lowering, before)->is_overlapped)
            continue;
        graph->dependencies.items[w].before = before - 1; /* the gate at which that collective starts */
        wait_for(lowering, rest, before);
    }
    wait_for(lowering, rest, task);
    return rest;
}
