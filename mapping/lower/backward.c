/* Emits the backward pass as the mirror image of the forward one. What was sent comes back as a gradient, to
 * be added to the sender's. An all-gather becomes a reduce-scatter and the reverse; an all-reduce stays one.
 * Replicas carry partial gradients, which is sound as the backward pass is linear in them. */
#include "mapping/lower/lowering.h"

struct backward {
    struct lowering *lowering;
    int **returned; /* by tensor and demand: the task after which its node has its gradient; or NONE */
};

static int *returned_for(struct backward *backward, int tensor)
{
    if (!backward->returned[tensor])
        backward->returned[tensor] =
            no_tasks(backward->lowering, backward->lowering->plan->traffic[tensor].demands.count);
    return backward->returned[tensor];
}

static void mirror_gathers(struct backward *backward, int tensor)
{
    struct lowering *lowering = backward->lowering;
    const struct tensor_traffic *traffic = &lowering->plan->traffic[tensor];
    int *returned = returned_for(backward, tensor);
    struct exchange *scatters = NEW_ARRAY(&lowering->tables, struct exchange, traffic->gathers.count);
    for (int g = 0; g < traffic->gathers.count; g++) {
        const struct gather *gather = &traffic->gathers.items[g];
        const struct origin origin = gather_origin(lowering, ORIGIN_GRADIENT_RING, tensor, gather);
        scatters[g] =
            add_exchange(lowering, gather_form(lowering, traffic, gather), COLLECTIVE_REDUCE_SCATTER,
                         gather->members, access_bytes(lowering->workload, origin.data), origin);
        EACH (slice, gather->slices)
            returned[*slice] = scatters[g].end;
    }
    for (int d = 0; d < traffic->demands.count; d++)
        EACH (gather, traffic->demands.items[d].gathers)
            exchange_wait_for_shard(lowering, scatters[*gather], returned[d]);
}

/* Returns, for each shard of the layer, the tasks that bring it the gradient of its output. */
static int_list *mirror_traffic(struct backward *backward, int layer)
{
    struct lowering *lowering = backward->lowering;
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    const int tensor = shards->layer->output.tensor;
    const struct tensor_traffic *traffic = &lowering->plan->traffic[tensor];
    int_list *arrivals = NEW_ARRAY(&lowering->tables, int_list, shards->count);
    if (!lowering->workload->tensors.items[tensor].has_gradient)
        return arrivals;
    mirror_gathers(backward, tensor);
    const int *returned = returned_for(backward, tensor);
    int *transfers = no_tasks(lowering, traffic->moves.count);
    for (int d = 0; d < traffic->demands.count; d++) {
        const struct demand *demand = &traffic->demands.items[d];
        for (int o = 0; returned[d] != NONE && o < demand->own_shards.count; o++)
            PUSH(&lowering->tables, &arrivals[demand->own_shards.items[o]], returned[d]);
        for (int m = 0; returned[d] != NONE && m < demand->moves.count; m++) {
            const struct move *move = &traffic->moves.items[demand->moves.items[m]];
            int *transfer = &transfers[demand->moves.items[m]];
            if (*transfer == NONE) {
                *transfer =
                    add_transfer(lowering, move->to, move->from,
                                 &(struct origin){ORIGIN_GRADIENT_MOVE, layer, .data = {tensor, move->region},
                                                  .is_free = move_is_free(lowering->plan, tensor, move)});
                PUSH(&lowering->tables, &arrivals[move->holder], *transfer);
            }
            wait_for(lowering, *transfer, returned[d]);
        }
    }
    return arrivals;
}

static int add_gate(struct lowering *lowering, int layer, int_list awaited)
{
    const int gate =
        add_compute(lowering, (struct compute_cost){0}, &(struct origin){ORIGIN_GATE, layer, NONE});
    EACH (task, awaited)
        wait_for(lowering, gate, *task);
    return gate;
}

/* An accelerator recomputes a segment once the gradient of the segment's last layer has reached it. If it has
 * no shard of that layer, it waits until the gradient has reached all that do. */
static void recompute(struct lowering *lowering, const struct segment *segment, const int_list *arrivals)
{
    const int last = segment->layers.items[segment->layers.count - 1];
    const struct placement *placement = &lowering->plan->placements[last];
    lowering->pass = PASS_RECOMPUTE;
    struct table gate_of = {0};
    int_list gates = {0};
    for (int s = 0; s < placement->shards.count; s++) {
        const int accelerator = shard_accelerator(placement, s);
        const int gate = add_gate(lowering, last, arrivals[s]);
        wait_for(lowering, gate, lowering->finished[last][s]);
        table_put(&gate_of, &lowering->tables, &accelerator, sizeof accelerator, gate);
        PUSH(&lowering->tables, &gates, gate);
    }
    const int common_gate = add_gate(lowering, last, gates);
    EACH (layer, segment->layers) {
        placement = &lowering->plan->placements[*layer];
        int_list *awaited = NEW_ARRAY(&lowering->tables, int_list, placement->shards.count);
        for (int s = 0; s < placement->shards.count; s++) {
            const int accelerator = shard_accelerator(placement, s);
            const int gate = table_get(&gate_of, &accelerator, sizeof accelerator);
            PUSH(&lowering->tables, &awaited[s], gate != NONE ? gate : common_gate);
        }
        emit_step(lowering, (struct step){*layer}, awaited);
    }
    lowering->pass = PASS_BACKWARD;
}

/* No all-reduce is needed at the loss, where every holder of the output has the whole gradient already. */
static void mirror_reduction(struct lowering *lowering, int layer, int_list team, int_list *arrivals)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const bool was_scattered = placement->shards.sharding.reduction == REDUCTION_SCATTER;
    bool has_arrivals = false;
    EACH (s, team)
        has_arrivals = has_arrivals || arrivals[*s].count > 0;
    if (!has_arrivals && !was_scattered)
        return;
    const struct origin origin = reduction_origin(lowering, ORIGIN_GRADIENT_RING, layer, team);
    const struct exchange exchange = add_exchange(
        lowering, reduction_form(lowering, layer),
        was_scattered ? COLLECTIVE_ALL_GATHER : COLLECTIVE_ALL_REDUCE,
        team_accelerators(lowering, placement, team), access_bytes(lowering->workload, origin.data), origin);
    EACH (s, team) {
        EACH (arrival, arrivals[*s])
            wait_for(lowering, exchange.start, *arrival);
        wait_for(lowering, exchange.start, lowering->finished[layer][*s]);
        arrivals[*s].count = 0;
        PUSH(&lowering->tables, &arrivals[*s], exchange.end);
    }
}

static struct exchange add_regather(struct lowering *lowering, int layer, int tensor,
                                    const struct gather *gather)
{
    struct origin origin = gather_origin(lowering, ORIGIN_GATHER, tensor, gather);
    origin.layer = layer;
    origin.lifetime = LASTS_ITS_PASS;
    return add_exchange(lowering, EXCHANGE_INTO_PRODUCT, COLLECTIVE_ALL_GATHER, gather->members,
                        access_bytes(lowering->workload, origin.data), origin);
}

/* An input that was gathered and dropped is gathered again once the output's gradient is there. The forward
 * shard waited for all its slices. */
static void regather(struct lowering *lowering, int layer, int input, int_list *arrivals)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const int tensor = placement->shards.items[0].needs[input].tensor;
    const struct tensor_traffic *traffic = &lowering->plan->traffic[tensor];
    struct exchange *again = NEW_ARRAY(&lowering->tables, struct exchange, traffic->gathers.count);
    for (int s = 0; traffic->gathers.count > 0 && s < placement->shards.count; s++) {
        EACH (g, traffic->demands.items[shard_demand(placement, s, input)].gathers) {
            if (traffic->gathers.items[*g].is_kept)
                continue;
            if (again[*g].end == 0)
                again[*g] = add_regather(lowering, layer, tensor, &traffic->gathers.items[*g]);
            EACH (arrival, arrivals[s])
                if (origin_at(lowering, *arrival)->kind != ORIGIN_GATHER)
                    wait_for(lowering, again[*g].start, *arrival);
            wait_for(lowering, again[*g].start, lowering->finished[layer][s]);
            PUSH(&lowering->tables, &arrivals[s], again[*g].end);
        }
    }
}

/* Each member of a ring has made a gradient for every piece; each piece's owner gets their sum. */
static void return_shared_gradients(struct lowering *lowering, int layer, int_list ring, int *done)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    struct region *pieces = NEW_ARRAY(lowering->arena, struct region, ring.count);
    struct access all = {shards->items[0].needs[shards->shared_input].tensor};
    for (int m = 0; m < ring.count; m++) {
        pieces[m] = shards->items[ring.items[m]].needs[shards->shared_input].region;
        all.region = region_union(all.region, pieces[m], lowering->arena);
    }
    if (!lowering->workload->tensors.items[all.tensor].has_gradient)
        return;
    const int task =
        add_collective(lowering, COLLECTIVE_REDUCE_SCATTER, team_accelerators(lowering, placement, ring),
                       access_bytes(lowering->workload, all),
                       &(struct origin){ORIGIN_GRADIENT_RING, layer, NONE, .data = all, .parts = pieces});
    EACH (s, ring) {
        wait_for(lowering, task, done[*s]);
        done[*s] = task;
    }
}

static void note_returns(struct backward *backward, int layer, int input, const int *done)
{
    struct lowering *lowering = backward->lowering;
    const struct placement *placement = &lowering->plan->placements[layer];
    for (int s = 0; s < placement->shards.count; s++) {
        const struct access need = placement->shards.items[s].needs[input];
        if (lowering->workload->tensors.items[need.tensor].kind == TENSOR_WEIGHT)
            PUSH(&lowering->tables, &lowering->contributions[need.tensor],
                 (struct contribution){done[s], shard_accelerator(placement, s), need.region});
        else
            returned_for(backward, need.tensor)[shard_demand(placement, s, input)] = done[s];
    }
}

static void emit_layer_backward(struct backward *backward, int layer, int_list *arrivals)
{
    struct lowering *lowering = backward->lowering;
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    EACH (team, shards->reductions)
        mirror_reduction(lowering, layer, *team, arrivals);
    for (int input = 0; input < shards->layer->inputs.count; input++)
        regather(lowering, layer, input, arrivals);
    const int *computed = emit_shards(lowering, (struct step){layer}, arrivals);

    int *shared = COPY_ARRAY(&lowering->tables, int, computed, shards->count);
    EACH (ring, shards->rings)
        return_shared_gradients(lowering, layer, *ring, shared);
    for (int input = 0; input < shards->layer->inputs.count; input++)
        note_returns(backward, layer, input, input == shards->shared_input ? shared : computed);
}

void emit_backward(struct lowering *lowering)
{
    const struct workload *workload = lowering->workload;
    const struct staging *staging = lowering->plan->staging;
    struct backward backward = {lowering, NEW_ARRAY(&lowering->tables, int *, workload->tensors.count)};
    lowering->pass = PASS_BACKWARD;
    for (int layer = workload->layers.count - 1; layer >= 0; layer--) {
        if (staging->layer_stages[layer] == NONE)
            continue;
        enter_layer(lowering, layer);
        int_list *arrivals = mirror_traffic(&backward, layer);
        const struct segment *segment = staging->layer_segments[layer] == NONE
                                            ? NULL
                                            : &staging->segments.items[staging->layer_segments[layer]];
        if (segment && segment->layers.items[segment->layers.count - 1] == layer)
            recompute(lowering, segment, arrivals);
        if (workload->tensors.items[workload->layers.items[layer].output.tensor].has_gradient)
            emit_layer_backward(&backward, layer, arrivals);
    }
}
