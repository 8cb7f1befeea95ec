/* Layers are emitted in order, each followed by the traffic of its output. */
#include "mapping/lower.h"

#include <assert.h>

struct lowering {
    const struct plan *plan;
    const struct mapping *mapping;
    const struct workload *workload;
    struct lowered *lowered;
    enum naming naming;
    struct table names;
    int block;
    int **computed;   /* by layer and shard: its last compute task */
    int **finished;   /* by layer and shard: the task after which it holds its output */
    int **moved;      /* by tensor and move; NONE for what needs no transfer */
    int **gathered;   /* by tensor and gather */
    int *last_stream; /* by accelerator */
    struct arena *arena;
    struct arena scratch;
};

/* Names cost more than the rest of a task, so a search goes without. */
#define NAME(lowering, ...) \
    ((lowering)->naming == TASKS_NAMED ? arena_printf((lowering)->arena, __VA_ARGS__) : NULL)

static const char *node_name(const struct lowering *lowering, int node)
{
    return lowering->mapping->platform->nodes.items[node].name;
}

static int add_task(struct lowering *lowering, struct task task, const struct origin *origin)
{
    struct lowered *lowered = lowering->lowered;
    while (task.name && table_get_text(&lowering->names, task.name) != NONE)
        task.name = arena_printf(lowering->arena, "%s #%d", task.name, lowered->graph->tasks.count);
    if (task.name)
        table_put_text(&lowering->names, lowering->arena, task.name, 0);
    task.block = lowering->block;
    task.origin = lowered->origins.count;
    PUSH(lowering->arena, &lowered->origins, *origin);
    return task_graph_add_task(lowered->graph, &task);
}

static void wait_for(struct lowering *lowering, int task, int before)
{
    if (before != NONE)
        task_graph_depend(lowering->lowered->graph, before, task, 0);
}

static int add_transfer(struct lowering *lowering, int from, int to, struct access data, int layer)
{
    const struct task task = {
        .kind = TASK_TRANSFER,
        .name = NAME(lowering, "%s %s>%s", lowering->workload->tensors.items[data.tensor].name,
                     node_name(lowering, from), node_name(lowering, to)),
        .transfer = {from, to, access_bytes(lowering->workload, data)},
    };
    return add_task(lowering, task, &(struct origin){ORIGIN_MOVE, layer, to, .data = data});
}

static int add_collective(struct lowering *lowering, enum collective_kind kind, int_list members,
                          int64_t bytes, const char *subject, const struct origin *origin)
{
    assert(members.count > 0);
    const struct task task = {
        .kind = TASK_COLLECTIVE,
        .name = NAME(lowering, "%s %s @%s", subject, collective_kind_names[kind],
                     node_name(lowering, members.items[0])),
        .collective = {.kind = kind, .members = members.items, .member_count = members.count, .bytes = bytes},
    };
    return add_task(lowering, task, origin);
}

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

static void emit_moves(struct lowering *lowering, int tensor)
{
    const struct flow *flow = &lowering->plan->flows[tensor];
    const int producer = lowering->workload->tensors.items[tensor].producer;
    lowering->moved[tensor] = NEW_ARRAY(lowering->arena, int, flow->moves.count);
    for (int m = 0; m < flow->moves.count; m++) {
        const struct move *move = &flow->moves.items[m];
        const struct access data = {tensor, move->region};
        int task = NONE;
        if (move->from == NONE)
            PUSH(lowering->arena, &lowering->lowered->holdings, (struct holding){move->to, data});
        else
            task = add_transfer(lowering, move->from, move->to, data, move->reader);
        if (move->holder != NONE)
            wait_for(lowering, task, lowering->finished[producer][move->holder]);
        lowering->moved[tensor][m] = task;
    }
}

static void emit_gathers(struct lowering *lowering, int tensor)
{
    const struct flow *flow = &lowering->plan->flows[tensor];
    lowering->gathered[tensor] = NEW_ARRAY(lowering->arena, int, flow->gathers.count);
    for (int g = 0; g < flow->gathers.count; g++) {
        const struct gather *gather = &flow->gathers.items[g];
        struct region *slices = NEW_ARRAY(lowering->arena, struct region, gather->slices.count);
        for (int m = 0; m < gather->slices.count; m++)
            slices[m] = flow->demands.items[gather->slices.items[m]].region;
        const struct origin origin = {ORIGIN_GATHER, flow->demands.items[gather->slices.items[0]].layer, NONE,
                                      .data = {tensor, gather->region}, .parts = slices};
        const int task = add_collective(lowering, COLLECTIVE_ALL_GATHER, gather->members,
                                        access_bytes(lowering->workload, origin.data),
                                        lowering->workload->tensors.items[tensor].name, &origin);
        EACH (slice, gather->slices)
            wait_for_demand(lowering, task, tensor, *slice);
        lowering->gathered[tensor][g] = task;
    }
}

static void emit_flow(struct lowering *lowering, int tensor)
{
    emit_moves(lowering, tensor);
    emit_gathers(lowering, tensor);
}

/* The tasks of one layer that later ones of the same layer wait for; each array is by shard. */
struct progress {
    int layer;
    const struct placement *placement;
    const struct spread *spread;
    int *stream; /* the last of its streamed weights */
    int *statistics;
    int *computed;        /* in the phase before */
    int *sent, *received; /* in the pass before */
};

static int *no_tasks(struct lowering *lowering, int count)
{
    int *tasks = NEW_ARRAY(lowering->arena, int, count);
    for (int i = 0; i < count; i++)
        tasks[i] = NONE;
    return tasks;
}

/* An accelerator loads one tensor at a time, so that the next layer's do not slow this one's. */
static void emit_streams(struct lowering *lowering, struct progress *progress, int s)
{
    const struct placement *placement = progress->placement;
    const int accelerator = shard_accelerator(placement, s);
    for (int input = 0; input < progress->spread->layer->inputs.count; input++) {
        if (shard_demand(placement, s, input) != NONE)
            continue;
        const struct shard_id gate = placement->gates[s];
        const int task = add_transfer(lowering, lowering->mapping->platform->host, accelerator,
                                      progress->spread->shards.items[s].needs[input], progress->layer);
        wait_for(lowering, task, gate.layer == NONE ? NONE : lowering->computed[gate.layer][gate.shard]);
        wait_for(lowering, task, lowering->last_stream[accelerator]);
        progress->stream[s] = lowering->last_stream[accelerator] = task;
    }
}

static void wait_for_inputs(struct lowering *lowering, const struct progress *progress, int s, int task)
{
    const struct shard *shard = &progress->spread->shards.items[s];
    for (int input = 0; input < progress->spread->layer->inputs.count; input++)
        if (shard_demand(progress->placement, s, input) != NONE)
            wait_for_demand(lowering, task, shard->needs[input].tensor,
                            shard_demand(progress->placement, s, input));
    wait_for(lowering, task, progress->stream[s]);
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

static int_list team_accelerators(struct lowering *lowering, const struct placement *placement, int_list team)
{
    int_list accelerators = {0};
    EACH (s, team)
        PUSH(lowering->arena, &accelerators, shard_accelerator(placement, *s));
    return accelerators;
}

static void emit_statistics(struct lowering *lowering, struct progress *progress, int_list team)
{
    const struct spread *spread = progress->spread;
    const int task = add_collective(
        lowering, COLLECTIVE_ALL_REDUCE, team_accelerators(lowering, progress->placement, team),
        shard_statistic_bytes(spread, &spread->shards.items[team.items[0]]), spread->layer->name,
        &(struct origin){ORIGIN_STATISTICS, progress->layer, NONE});
    EACH (s, team) {
        wait_for_inputs(lowering, progress, *s, task);
        progress->statistics[*s] = task;
    }
}

static int emit_compute(struct lowering *lowering, const struct progress *progress, int s, int phase)
{
    const struct spread *spread = progress->spread;
    const int accelerator = shard_accelerator(progress->placement, s);
    const struct tile *tile = &spread->shards.items[s].tile;
    if (spread->phase_count > 1) {
        const struct tile part = shard_phase(spread, &spread->shards.items[s], phase);
        tile = COPY_ARRAY(lowering->arena, struct tile, &part, 1);
    }
    arena_clear(&lowering->scratch);
    const struct work work = tile_work(lowering->workload, spread->layer, tile, &lowering->scratch);
    const double time_s = design_time_s(mapping_design(lowering->mapping, accelerator), &work);

    /* Work that takes no time, such as a fused activation, does not queue for the accelerator. */
    const struct task task = {
        .kind = time_s > 0 ? TASK_COMPUTE : TASK_JOIN,
        .name = spread->phase_count > 1
                    ? NAME(lowering, "%s phase %d @%s", spread->layer->name, phase,
                           node_name(lowering, accelerator))
                    : NAME(lowering, "%s @%s", spread->layer->name, node_name(lowering, accelerator)),
        .compute = {accelerator, time_s},
    };
    const int index =
        add_task(lowering, task, &(struct origin){ORIGIN_SHARD, progress->layer, accelerator, tile});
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
            const int task = add_transfer(
                lowering, shard_accelerator(progress->placement, from),
                shard_accelerator(progress->placement, to),
                shard_piece(spread, &spread->shards.items[from], phase, lowering->arena), progress->layer);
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

static void emit_reduction(struct lowering *lowering, const struct progress *progress, int_list team)
{
    const struct spread *spread = progress->spread;
    struct region *kept = NEW_ARRAY(lowering->arena, struct region, team.count);
    for (int m = 0; m < team.count; m++)
        kept[m] = spread->shards.items[team.items[m]].held;
    const struct origin origin = {
        ORIGIN_REDUCTION, progress->layer, NONE,
        .data = {spread->layer->output.tensor, spread->shards.items[team.items[0]].made}, .parts = kept};
    const enum collective_kind kind =
        spread->sharding.reduction == REDUCTION_SCATTER ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE;
    const int task =
        add_collective(lowering, kind, team_accelerators(lowering, progress->placement, team),
                       access_bytes(lowering->workload, origin.data), spread->layer->name, &origin);
    EACH (s, team) {
        wait_for(lowering, task, progress->computed[*s]);
        lowering->finished[progress->layer][*s] = task;
    }
}

static void emit_layer(struct lowering *lowering, int layer)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct spread *spread = &placement->spread;
    const int count = spread->shards.count;
    int *none = no_tasks(lowering, count);
    struct progress progress = {
        layer, placement, spread, no_tasks(lowering, count), no_tasks(lowering, count), none, none, none};
    for (int s = 0; s < count; s++)
        emit_streams(lowering, &progress, s);
    EACH (team, spread->statistics)
        emit_statistics(lowering, &progress, *team);
    for (int phase = 0; phase < spread->phase_count; phase++) {
        int *computing = NEW_ARRAY(lowering->arena, int, count);
        for (int s = 0; s < count; s++)
            computing[s] = emit_compute(lowering, &progress, s, phase);
        if (phase + 1 < spread->phase_count)
            emit_pass(lowering, &progress, computing, phase);
        progress.computed = computing;
    }
    lowering->computed[layer] = progress.computed;
    lowering->finished[layer] = COPY_ARRAY(lowering->arena, int, progress.computed, count);
    EACH (team, spread->reductions)
        emit_reduction(lowering, &progress, *team);
    emit_flow(lowering, spread->layer->output.tensor);
}

struct lowered *plan_lower(const struct plan *plan, enum naming naming, struct arena *arena)
{
    const struct mapping *mapping = plan->mapping;
    const struct workload *workload = mapping->workload;
    struct lowered *lowered = NEW(arena, struct lowered);
    *lowered = (struct lowered){mapping, task_graph_create(arena)};
    struct lowering lowering = {
        .plan = plan,
        .mapping = mapping,
        .workload = workload,
        .lowered = lowered,
        .naming = naming,
        .block = task_graph_add_block(lowered->graph, "forward", 1),
        .computed = NEW_ARRAY(arena, int *, workload->layers.count),
        .finished = NEW_ARRAY(arena, int *, workload->layers.count),
        .moved = NEW_ARRAY(arena, int *, workload->tensors.count),
        .gathered = NEW_ARRAY(arena, int *, workload->tensors.count),
        .arena = arena,
    };
    lowering.last_stream = no_tasks(&lowering, mapping->platform->accelerator_count);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].producer == NONE)
            emit_flow(&lowering, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!is_transparent(workload, mapping->layers, layer))
            emit_layer(&lowering, layer);
    arena_free(&lowering.scratch);
    return lowered;
}
