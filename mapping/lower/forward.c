/* The forward pass. Each layer is followed by the traffic of its output. Recomputation emits the layers of a
 * segment again, with only the traffic among them; the backward pass borrows the phases. */
#include "mapping/lower/lowering.h"
#include "sim/workload/likeness.h"

static void wait_for_demand(struct lowering *lowering, int task, int tensor, int index)
{
    const struct demand *demand = &lowering->plan->flows[tensor].demands.items[index];
    if (demand->own_shard != NONE)
        wait_for(lowering, task,
                 lowering->finished[lowering->workload->tensors.items[tensor].producer][demand->own_shard]);
    EACH (move, demand->moves)
        wait_for(lowering, task, lowering->moved[tensor][*move]);
    EACH (gather, demand->gathers)
        wait_for(lowering, task, lowering->gathered[tensor][*gather]);
}

/* While recomputing, only the readers in the same segment count. */
static bool is_wanted(const struct lowering *lowering, int tensor, const struct demand *demand)
{
    const int *segments = lowering->plan->staging->layer_segments;
    const int producer = lowering->workload->tensors.items[tensor].producer;
    return lowering->pass == PASS_FORWARD ||
           (demand->layer != NONE && producer != NONE && segments[demand->layer] == segments[producer]);
}

/* What the host sends belongs to the visit that reads it. */
static void enter_reader(struct lowering *lowering, int tensor, int reader)
{
    if (lowering->workload->tensors.items[tensor].producer == NONE)
        enter_layer(lowering, reader);
}

static void emit_move(struct lowering *lowering, int tensor, int m, int reader)
{
    const struct move *move = &lowering->plan->flows[tensor].moves.items[m];
    const struct access data = {tensor, move->region};
    enter_reader(lowering, tensor, reader);
    int task = NONE;
    if (move->from == NONE)
        PUSH(lowering->arena, &lowering->lowered->holdings, (struct holding){move->to, data, lowering->wave});
    else
        task =
            add_transfer(lowering, move->from, move->to, &(struct origin){ORIGIN_MOVE, reader, .data = data});
    if (move->holder != NONE)
        wait_for(lowering, task,
                 lowering->finished[lowering->workload->tensors.items[tensor].producer][move->holder]);
    lowering->moved[tensor][m] = task;
}

static void emit_moves(struct lowering *lowering, int tensor)
{
    const struct flow *flow = &lowering->plan->flows[tensor];
    if (lowering->pass == PASS_FORWARD) {
        lowering->moved[tensor] = no_tasks(lowering, flow->moves.count);
        for (int m = 0; m < flow->moves.count; m++)
            emit_move(lowering, tensor, m, flow->moves.items[m].reader);
        return;
    }
    const int first_again = lowering->lowered->graph->tasks.count;
    EACH (demand, flow->demands)
        EACH (move, demand->moves)
            if (is_wanted(lowering, tensor, demand) && lowering->moved[tensor][*move] < first_again)
                emit_move(lowering, tensor, *move, demand->layer);
}

struct origin gather_origin(struct lowering *lowering, enum origin_kind kind, int tensor,
                            const struct gather *gather)
{
    const struct demand *demands = lowering->plan->flows[tensor].demands.items;
    struct region *slices = NEW_ARRAY(lowering->arena, struct region, gather->slices.count);
    for (int m = 0; m < gather->slices.count; m++)
        slices[m] = demands[gather->slices.items[m]].region;
    return (struct origin){kind, demands[gather->slices.items[0]].layer, NONE,
                           .data = {tensor, gather->region}, .parts = slices};
}

static void emit_gathers(struct lowering *lowering, int tensor)
{
    const struct flow *flow = &lowering->plan->flows[tensor];
    if (lowering->pass == PASS_FORWARD)
        lowering->gathered[tensor] = no_tasks(lowering, flow->gathers.count);
    for (int g = 0; g < flow->gathers.count; g++) {
        const struct gather *gather = &flow->gathers.items[g];
        if (!is_wanted(lowering, tensor, &flow->demands.items[gather->slices.items[0]]))
            continue;
        const struct origin origin = gather_origin(lowering, ORIGIN_GATHER, tensor, gather);
        enter_reader(lowering, tensor, origin.layer);
        const int task = add_collective(lowering, COLLECTIVE_ALL_GATHER, gather->members,
                                        access_bytes(lowering->workload, origin.data), &origin);
        EACH (slice, gather->slices)
            wait_for_demand(lowering, task, tensor, *slice);
        lowering->gathered[tensor][g] = task;
    }
}

void emit_flow(struct lowering *lowering, int tensor)
{
    emit_moves(lowering, tensor);
    emit_gathers(lowering, tensor);
}

/* The tasks of one layer that later ones of the same layer wait for; each array is by shard. */
struct progress {
    int layer;
    const struct placement *placement;
    const struct spread *spread;
    int_list *awaited; /* beside its inputs */
    int *statistics;
    int *computed;        /* in the phase before */
    int *sent, *received; /* in the pass before */
    /* The last time asked of a design; the next shard most often has the same. */
    const struct design *design;
    const struct work *work;
    double time_s;
};

/* An accelerator loads one tensor at a time, so that the next layer's do not slow this one's. */
static void emit_loads(struct lowering *lowering, struct progress *progress, int s, enum tensor_kind kind)
{
    const struct placement *placement = progress->placement;
    const int accelerator = shard_accelerator(placement, s);
    const int input_count = progress->spread->layer->inputs.count;
    for (int input = 0; input < input_count; input++) {
        const struct access need = progress->spread->shards.items[s].needs[input];
        if (shard_demand(placement, s, input) != NONE ||
            lowering->workload->tensors.items[need.tensor].kind != kind)
            continue;
        const struct shard_id gate = placement->gates[s];
        const int task =
            add_transfer(lowering, platform_store(lowering->mapping->platform, accelerator), accelerator,
                         &(struct origin){ORIGIN_MOVE, progress->layer, .data = need, .is_transient = true});
        if (kind == TENSOR_ACTIVATION)
            wait_for_demand(lowering, task, need.tensor, placement->spills[s * input_count + input]);
        wait_for(lowering, task,
                 gate.layer == NONE ? NONE
                                    : in_this_block(lowering, lowering->computed[gate.layer][gate.shard]));
        wait_for(lowering, task, in_this_block(lowering, lowering->last_stream[accelerator]));
        lowering->last_stream[accelerator] = task;
        PUSH(&lowering->books, &progress->awaited[s], task);
    }
}

/* After the forward pass a shard waits for its own earlier run, and so for all that this waited for; only
 * what is recomputed with it is new. */
static void wait_for_inputs(struct lowering *lowering, const struct progress *progress, int s, int task)
{
    const struct shard *shard = &progress->spread->shards.items[s];
    for (int input = 0; lowering->pass != PASS_BACKWARD && input < progress->spread->layer->inputs.count;
         input++) {
        const int tensor = shard->needs[input].tensor;
        const int demand = shard_demand(progress->placement, s, input);
        if (demand != NONE &&
            is_wanted(lowering, tensor, &lowering->plan->flows[tensor].demands.items[demand]))
            wait_for_demand(lowering, task, tensor, demand);
    }
    if (lowering->pass != PASS_FORWARD)
        wait_for(lowering, task, lowering->finished[progress->layer][s]);
    EACH (awaited, progress->awaited[s])
        wait_for(lowering, task, *awaited);
}

/* Makes `task` wait for all that the shard's next phase does. */
static void wait_for_phase(struct lowering *lowering, const struct progress *progress, int s, int task)
{
    wait_for(lowering, task, progress->received[s]);
    if (progress->computed[s] != NONE)
        wait_for(lowering, task, progress->computed[s]);
    else if (progress->statistics[s] != NONE)
        wait_for(lowering, task, progress->statistics[s]);
    else
        wait_for_inputs(lowering, progress, s, task);
}

static void emit_statistics(struct lowering *lowering, struct progress *progress, int_list team)
{
    const struct spread *spread = progress->spread;
    const int task = add_collective(lowering, COLLECTIVE_ALL_REDUCE,
                                    team_accelerators(lowering, progress->placement, team),
                                    shard_statistic_bytes(spread, &spread->shards.items[team.items[0]]),
                                    &(struct origin){ORIGIN_STATISTICS, progress->layer, NONE});
    EACH (s, team) {
        wait_for_inputs(lowering, progress, *s, task);
        progress->statistics[*s] = task;
    }
}

static const struct work *works_of(struct lowering *lowering, int model)
{
    if (lowering->works[model])
        return lowering->works[model];
    const struct spread *spread = &lowering->plan->placements[model].spread;
    struct work *works =
        NEW_ARRAY(&lowering->books, struct work, (int64_t)spread->shards.count * spread->phase_count);
    lowering->works[model] = works;
    EACH (shard, spread->shards) {
        for (int phase = 0; phase < spread->phase_count; phase++) {
            const struct tile tile = shard_phase(spread, shard, phase);
            arena_clear(&lowering->scratch);
            *works++ = tile_work(lowering->workload, spread->layer, &tile, &lowering->scratch);
        }
    }
    return lowering->works[model];
}

static double shard_time_s(struct lowering *lowering, struct progress *progress, int s, int phase)
{
    const struct work *model =
        &works_of(lowering, progress->placement->model)[(int64_t)s * progress->spread->phase_count + phase];
    const struct design *design =
        mapping_design(lowering->mapping, shard_accelerator(progress->placement, s));
    if (progress->work && design == progress->design && works_equal(model, progress->work))
        return progress->time_s;
    struct work work = *model;
    work.layer = progress->spread->layer;
    progress->design = design;
    progress->work = model;
    progress->time_s = lowering->pass == PASS_BACKWARD ? design_backward_s(design, lowering->workload, &work)
                                                       : design_time_s(design, &work);
    return progress->time_s;
}

static int emit_compute(struct lowering *lowering, struct progress *progress, int s, int phase)
{
    const struct spread *spread = progress->spread;
    const int accelerator = shard_accelerator(progress->placement, s);
    const struct tile *tile = &spread->shards.items[s].tile;
    if (spread->phase_count > 1) {
        const struct tile part = shard_phase(spread, &spread->shards.items[s], phase);
        tile = COPY_ARRAY(lowering->arena, struct tile, &part, 1);
    }
    const double time_s = shard_time_s(lowering, progress, s, phase);
    const int index =
        add_compute(lowering, time_s, &(struct origin){ORIGIN_SHARD, progress->layer, accelerator, tile});
    if (phase == 0 && layer_needs_assignment(spread->layer))
        lowering->recent[accelerator] = (struct recent){{index, lowering->recent[accelerator].tasks[0]}};
    wait_for_phase(lowering, progress, s, index);
    return index;
}

/* A piece needs a free buffer: the receiver must have used, and sent on, the piece before its present one. */
static void emit_pass(struct lowering *lowering, struct progress *progress, const int *computing, int phase)
{
    const struct spread *spread = progress->spread;
    int *sent = no_tasks(lowering, spread->shards.count);
    int *received = no_tasks(lowering, spread->shards.count);
    EACH (ring, spread->rings) {
        for (int position = 0; position < ring->count; position++) {
            const int from = ring->items[position];
            const int to = ring->items[(position + 1) % ring->count];
            const struct access piece =
                shard_piece(spread, &spread->shards.items[from], phase, lowering->arena);
            const int task = add_transfer(
                lowering, shard_accelerator(progress->placement, from),
                shard_accelerator(progress->placement, to),
                &(struct origin){ORIGIN_MOVE, progress->layer, .data = piece, .is_transient = true});
            if (lowering->mapping->overlap)
                wait_for_phase(lowering, progress, from, task);
            else
                wait_for(lowering, task, computing[from]);
            wait_for(lowering, task, progress->computed[to]);
            wait_for(lowering, task, progress->sent[to]);
            sent[from] = received[to] = task;
        }
    }
    progress->sent = sent;
    progress->received = received;
}

struct origin reduction_origin(struct lowering *lowering, enum origin_kind kind, int layer, int_list team)
{
    const struct spread *spread = &lowering->plan->placements[layer].spread;
    struct region *kept = NEW_ARRAY(lowering->arena, struct region, team.count);
    for (int m = 0; m < team.count; m++)
        kept[m] = spread->shards.items[team.items[m]].held;
    return (struct origin){kind, layer, NONE,
                           .data = {spread->layer->output.tensor, spread->shards.items[team.items[0]].made},
                           .parts = kept};
}

static void emit_reduction(struct lowering *lowering, int layer, int_list team)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct origin origin = reduction_origin(lowering, ORIGIN_REDUCTION, layer, team);
    const enum collective_kind kind = placement->spread.sharding.reduction == REDUCTION_SCATTER
                                          ? COLLECTIVE_REDUCE_SCATTER
                                          : COLLECTIVE_ALL_REDUCE;
    const int task = add_collective(lowering, kind, team_accelerators(lowering, placement, team),
                                    access_bytes(lowering->workload, origin.data), &origin);
    EACH (s, team) {
        wait_for(lowering, task, lowering->computed[layer][*s]);
        lowering->finished[layer][*s] = task;
    }
}

int *emit_shards(struct lowering *lowering, int layer, int_list *awaited)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct spread *spread = &placement->spread;
    const int count = spread->shards.count;
    int *none = no_tasks(lowering, count);
    struct progress progress = {layer, placement, spread, awaited, no_tasks(lowering, count),
                                none,  none,      none};
    for (int s = 0; placement->gates && s < count; s++) {
        emit_loads(lowering, &progress, s, TENSOR_WEIGHT);
        emit_loads(lowering, &progress, s, TENSOR_ACTIVATION);
    }
    if (lowering->mapping->run_settings.mode == MODE_TRAINING &&
        lowering->mapping->run_settings.zero == ZERO_WEIGHTS)
        emit_weight_gathers(lowering, layer, awaited);
    EACH (team, spread->statistics)
        emit_statistics(lowering, &progress, *team);
    for (int phase = 0; phase < spread->phase_count; phase++) {
        int *computing = NEW_ARRAY(&lowering->books, int, count);
        for (int s = 0; s < count; s++)
            computing[s] = emit_compute(lowering, &progress, s, phase);
        if (phase + 1 < spread->phase_count)
            emit_pass(lowering, &progress, computing, phase);
        progress.computed = computing;
    }
    return progress.computed;
}

void emit_layer(struct lowering *lowering, int layer, int_list *awaited)
{
    const struct spread *spread = &lowering->plan->placements[layer].spread;
    enter_layer(lowering, layer);
    lowering->computed[layer] = emit_shards(lowering, layer, awaited);
    lowering->finished[layer] =
        COPY_ARRAY(&lowering->books, int, lowering->computed[layer], spread->shards.count);
    EACH (team, spread->reductions)
        emit_reduction(lowering, layer, *team);
    emit_flow(lowering, spread->layer->output.tensor);
}
