/* Emits the moves and gathers that take a tensor to its readers. */
#include "mapping/lower/lowering.h"

void wait_for_demand(struct lowering *lowering, int task, int tensor, int index)
{
    const struct demand *demand = &lowering->plan->traffic[tensor].demands.items[index];
    EACH (own, demand->own_shards)
        wait_for(lowering, task,
                 lowering->finished[lowering->workload->tensors.items[tensor].producer][*own]);
    EACH (move, demand->moves)
        wait_for(lowering, task, lowering->moved[tensor][*move]);
    EACH (gather, demand->gathers)
        wait_for(lowering, task, lowering->gathered[tensor][*gather]);
}

bool is_wanted(const struct lowering *lowering, int tensor, const struct demand *demand)
{
    const int *segments = lowering->plan->staging->layer_segments;
    const int producer = lowering->workload->tensors.items[tensor].producer;
    return lowering->pass == PASS_FORWARD ||
           (demand->layer != NONE && producer != NONE && segments[demand->layer] == segments[producer]);
}

/* A transfer from the host goes in the block of the layer that reads it. */
static void enter_reader(struct lowering *lowering, int tensor, int reader)
{
    if (lowering->workload->tensors.items[tensor].producer == NONE)
        enter_layer(lowering, reader);
}

static void emit_move(struct lowering *lowering, struct table *batch, int tensor, int m, int reader)
{
    const struct move *move = &lowering->plan->traffic[tensor].moves.items[m];
    const struct access data = {tensor, move->region};
    enter_reader(lowering, tensor, reader);
    int task = NONE;
    if (move->from == NONE)
        PUSH(lowering->arena, &lowering->lowered->holdings,
             (struct holding){move->to, data, lowering->group});
    else
        task = add_delivery(lowering, batch, move->from, move->to,
                            &(struct origin){ORIGIN_MOVE, reader, .data = data,
                                             .is_free = move_is_free(lowering->plan, tensor, move)});
    const int producer = lowering->workload->tensors.items[tensor].producer;
    if (producer != NONE) {
        wait_for(lowering, task, lowering->finished[producer][move->holder]);
        hold_room(lowering, task, move->from, room_sent_by(lowering, tensor, m));
    }
    if (task != NONE)
        wait_for_room(lowering, task, move->to,
                      producer == NONE ? 0 : shard_step(&lowering->plan->placements[producer], move->holder));
    lowering->moved[tensor][m] = task;
}

static int turn_count_of(const struct plan *plan, int tensor)
{
    const int producer = plan->workload->tensors.items[tensor].producer;
    return producer == NONE ? 1 : plan->placements[producer].shards.turns.count;
}

static int_list *moves_by_turn(struct lowering *lowering, int tensor)
{
    const struct plan *plan = lowering->plan;
    const struct tensor_traffic *traffic = &plan->traffic[tensor];
    const int producer = plan->workload->tensors.items[tensor].producer;
    int_list *moves = NEW_ARRAY(&lowering->tables, int_list, turn_count_of(plan, tensor));
    for (int m = 0; m < traffic->moves.count; m++) {
        const int holder = traffic->moves.items[m].holder;
        PUSH(&lowering->tables,
             &moves[holder == NONE ? 0 : plan->placements[producer].shards.items[holder].turn], m);
    }
    return moves;
}

static void emit_moves(struct lowering *lowering, int tensor, int turn)
{
    const struct tensor_traffic *traffic = &lowering->plan->traffic[tensor];
    struct table batch = {0};
    if (lowering->pass == PASS_FORWARD) {
        if (turn == 0) {
            lowering->moved[tensor] = no_tasks(lowering, traffic->moves.count);
            lowering->turn_moves[tensor] = moves_by_turn(lowering, tensor);
        }
        EACH (m, lowering->turn_moves[tensor][turn])
            emit_move(lowering, &batch, tensor, *m, traffic->moves.items[*m].reader);
        return;
    }
    const int first_again = lowering->lowered->graph->tasks.count;
    EACH (demand, traffic->demands)
        EACH (move, demand->moves)
            if (is_wanted(lowering, tensor, demand) && lowering->moved[tensor][*move] < first_again)
                emit_move(lowering, &batch, tensor, *move, demand->layer);
}

enum exchange_form gather_form(const struct lowering *lowering, const struct tensor_traffic *traffic,
                               const struct gather *gather)
{
    return gather->is_routed
               ? EXCHANGE_ROUTED
               : lead_of(lowering, traffic->demands.items[gather->slices.items[0]].layer).on_input;
}

struct origin gather_origin(struct lowering *lowering, enum origin_kind kind, int tensor,
                            const struct gather *gather)
{
    const struct demand *demands = lowering->plan->traffic[tensor].demands.items;
    struct region *slices = NEW_ARRAY(lowering->arena, struct region, gather->slices.count);
    for (int m = 0; m < gather->slices.count; m++)
        slices[m] = demands[gather->slices.items[m]].region;
    return (struct origin){kind, demands[gather->slices.items[0]].layer, NONE,
                           .data = {tensor, gather->region}, .parts = slices};
}

static void emit_gathers(struct lowering *lowering, int tensor)
{
    const struct tensor_traffic *traffic = &lowering->plan->traffic[tensor];
    const struct placement *placements = lowering->plan->placements;
    const int producer = lowering->workload->tensors.items[tensor].producer;
    if (lowering->pass == PASS_FORWARD)
        lowering->gathered[tensor] = no_tasks(lowering, traffic->gathers.count);
    for (int g = 0; g < traffic->gathers.count; g++) {
        const struct gather *gather = &traffic->gathers.items[g];
        if (!is_wanted(lowering, tensor, &traffic->demands.items[gather->slices.items[0]]))
            continue;
        struct origin origin = gather_origin(lowering, ORIGIN_GATHER, tensor, gather);
        origin.lifetime = gather->is_kept ? LASTS_THE_STEP : LASTS_FORWARD;
        enter_reader(lowering, tensor, origin.layer);
        const struct exchange exchange =
            add_exchange(lowering, gather_form(lowering, traffic, gather), COLLECTIVE_ALL_GATHER,
                         gather->members, access_bytes(lowering->workload, origin.data), origin);
        EACH (slice, gather->slices)
            wait_for_demand(lowering, exchange.start, tensor, *slice);
        EACH (member, gather->members) {
            wait_for_room(lowering, exchange.start, *member,
                          producer == NONE ? 0 : placements[producer].steps[0]);
            hold_room(lowering, exchange.end, *member, placements[origin.layer].steps[0]);
        }
        lowering->gathered[tensor][g] = exchange.end;
    }
}

void emit_traffic(struct lowering *lowering, int tensor, int turn)
{
    emit_moves(lowering, tensor, turn);
    if (turn == turn_count_of(lowering->plan, tensor) - 1)
        emit_gathers(lowering, tensor);
}
