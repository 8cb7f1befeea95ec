/* Emits the forward pass: each layer's shards, then the traffic of its output. Recomputation emits the layers
 * of a segment again, with only the traffic among them. The backward pass reuses emit_shards. */
#include "mapping/lower/lowering.h"
#include "sim/workload/layer_classes.h"

/* The tasks of one turn that later ones of it wait for. The arrays begin at its first shard, and only a layer
 * with one turn has passes. */
struct layer_tasks {
    int layer;
    const struct placement *placement;
    const struct layer_shards *shards;
    int first;
    int_list *awaited; /* beside its inputs; this is by shard of the layer */
    int *statistics;
    int *computed;        /* in the phase before */
    int *sent, *received; /* in the pass before */
    /* Caches the last shard's cost, as the next shard most often has the same work and design. */
    const struct design *design;
    const struct work *work;
    struct compute_cost cost;
    double lead_share;
};

/* In later passes a shard waits for its own forward run, which covers all inputs but the recomputed ones. */
static void wait_for_inputs(struct lowering *lowering, const struct layer_tasks *tasks, int s, int task)
{
    const struct shard *shard = &tasks->shards->items[s];
    for (int input = 0; lowering->pass != PASS_BACKWARD && input < tasks->shards->layer->inputs.count;
         input++) {
        const int tensor = shard->needs[input].tensor;
        const int demand = shard_demand(tasks->placement, s, input);
        const bool is_repeated =
            shard->previous != NONE && demand == shard_demand(tasks->placement, shard->previous, input);
        if (demand != NONE && !is_repeated &&
            is_wanted(lowering, tensor, &lowering->plan->traffic[tensor].demands.items[demand]))
            wait_for_demand(lowering, task, tensor, demand);
    }
    if (lowering->pass != PASS_FORWARD)
        wait_for(lowering, task, lowering->finished[tasks->layer][s]);
    if (shard->previous != NONE)
        wait_for(lowering, task, lowering->computed[tasks->layer][shard->previous]);
    EACH (awaited, tasks->awaited[s])
        wait_for(lowering, task, *awaited);
}

/* Makes `task` wait for everything that the shard's next phase needs. */
static void wait_for_phase(struct lowering *lowering, const struct layer_tasks *tasks, int s, int task)
{
    const int at = s - tasks->first;
    wait_for(lowering, task, tasks->received[at]);
    if (tasks->computed[at] != NONE)
        wait_for(lowering, task, tasks->computed[at]);
    else if (tasks->statistics[at] != NONE)
        wait_for(lowering, task, tasks->statistics[at]);
    else
        wait_for_inputs(lowering, tasks, s, task);
}

static void emit_statistics(struct lowering *lowering, struct layer_tasks *tasks, int_list team)
{
    const struct layer_shards *shards = tasks->shards;
    const int task =
        add_collective(lowering, COLLECTIVE_ALL_REDUCE, team_accelerators(lowering, tasks->placement, team),
                       shard_statistic_bytes(shards, &shards->items[team.items[0]]),
                       &(struct origin){ORIGIN_STATISTICS, tasks->layer, NONE});
    EACH (s, team) {
        wait_for_inputs(lowering, tasks, *s, task);
        tasks->statistics[*s - tasks->first] = task;
    }
}

static const struct work *works_of(struct lowering *lowering, int prototype)
{
    if (lowering->works[prototype])
        return lowering->works[prototype];
    const struct layer_shards *shards = &lowering->plan->placements[prototype].shards;
    struct work *works =
        NEW_ARRAY(&lowering->tables, struct work, (int64_t)shards->count * shards->phase_count);
    lowering->works[prototype] = works;
    EACH (shard, *shards) {
        for (int phase = 0; phase < shards->phase_count; phase++) {
            const struct tile tile = shard_phase(shards, shard, phase);
            arena_clear(&lowering->scratch);
            *works++ = tile_work(lowering->workload, shards->layer, &tile, &lowering->scratch);
        }
    }
    return lowering->works[prototype];
}

static struct compute_cost shard_cost(struct lowering *lowering, struct layer_tasks *tasks, int s, int phase)
{
    if (lowering->pass == PASS_RECOMPUTE && staging_skips(lowering->plan->staging, tasks->layer))
        return (struct compute_cost){0};
    const struct work *prototype =
        &works_of(lowering, tasks->placement->prototype)[(int64_t)s * tasks->shards->phase_count + phase];
    const struct design *design = mapping_design(lowering->mapping, shard_accelerator(tasks->placement, s));
    if (tasks->work && design == tasks->design && works_equal(prototype, tasks->work))
        return tasks->cost;
    struct work work = *prototype;
    work.layer = tasks->shards->layer;
    tasks->design = design;
    tasks->work = prototype;
    const struct workload *workload = lowering->workload;
    tasks->cost = lowering->pass == PASS_BACKWARD
                      ? (struct compute_cost){design_backward_s(design, workload, &work),
                                              design_backward_j(design, workload, &work)}
                      : (struct compute_cost){design_time_s(design, &work), design_energy_j(design, &work)};
    return tasks->cost;
}

static void note_recent(struct lowering *lowering, int layer, int accelerator, int task)
{
    struct recent *recent = &lowering->recent[accelerator];
    const int unit = unit_visit(lowering, layer);
    const bool continues = recent->unit == unit && mapping_trains(lowering->mapping);
    *recent = (struct recent){{task, recent->tasks[continues]}, unit};
}

static int emit_compute(struct lowering *lowering, struct layer_tasks *tasks, int s, int phase)
{
    const struct layer_shards *shards = tasks->shards;
    const int accelerator = shard_accelerator(tasks->placement, s);
    const struct tile *tile = shards->items[s].tile;
    if (shards->phase_count > 1) {
        const struct tile part = shard_phase(shards, &shards->items[s], phase);
        tile = COPY_ARRAY(lowering->arena, struct tile, &part, 1);
    }
    const struct compute_cost cost = shard_cost(lowering, tasks, s, phase);
    int index = add_compute(lowering, cost,
                            &(struct origin){ORIGIN_SHARD, tasks->layer, accelerator, tile,
                                             .is_later_tile = shards->items[s].previous != NONE});
    const int first_wait = lowering->lowered->graph->dependencies.count;
    wait_for_phase(lowering, tasks, s, index);
    if (tasks->lead_share > 0 && cost.time_s > 0)
        index = split_off_lead(lowering, index, first_wait, tasks->lead_share);
    if (phase == 0 && layer_needs_assignment(shards->layer))
        note_recent(lowering, tasks->layer, accelerator, index);
    wait_for_room(lowering, index, accelerator, shard_step(tasks->placement, s));
    hold_room(lowering, index, accelerator, shard_step(tasks->placement, s));
    return index;
}

/* Passes each shared piece on. The receiver's buffer is free once it has used and sent its previous piece. */
static void emit_pass(struct lowering *lowering, struct layer_tasks *tasks, const int *computing, int phase)
{
    const struct layer_shards *shards = tasks->shards;
    int *sent = no_tasks(lowering, shards->count);
    int *received = no_tasks(lowering, shards->count);
    EACH (ring, shards->rings) {
        for (int position = 0; position < ring->count; position++) {
            const int from = ring->items[position];
            const int to = ring->items[(position + 1) % ring->count];
            const struct access piece = shard_piece(shards, &shards->items[from], phase, lowering->arena);
            const int task = add_transfer(
                lowering, shard_accelerator(tasks->placement, from), shard_accelerator(tasks->placement, to),
                &(struct origin){ORIGIN_MOVE, tasks->layer, .data = piece, .lifetime = LASTS_ITS_PASS});
            if (lowering->mapping->overlap)
                wait_for_phase(lowering, tasks, from, task);
            else
                wait_for(lowering, task, computing[from]);
            wait_for(lowering, task, tasks->computed[to]);
            wait_for(lowering, task, tasks->sent[to]);
            wait_for_room(lowering, task, shard_accelerator(tasks->placement, to),
                          tasks->placement->steps[0]);
            hold_room(lowering, task, shard_accelerator(tasks->placement, from), tasks->placement->steps[0]);
            sent[from] = received[to] = task;
        }
    }
    tasks->sent = sent;
    tasks->received = received;
}

enum exchange_form reduction_form(const struct lowering *lowering, int layer)
{
    return sharding_routes(&lowering->plan->placements[layer].shards.sharding)
               ? EXCHANGE_ROUTED
               : lead_of(lowering, layer).on_output;
}

struct origin reduction_origin(struct lowering *lowering, enum origin_kind kind, int layer, int_list team)
{
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    struct region *kept = NEW_ARRAY(lowering->arena, struct region, team.count);
    for (int m = 0; m < team.count; m++)
        kept[m] = shards->items[team.items[m]].held;
    return (struct origin){kind, layer, NONE,
                           .data = {shards->layer->output.tensor, shards->items[team.items[0]].made},
                           .parts = kept};
}

static void emit_reduction(struct lowering *lowering, int layer, int_list team)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct origin origin = reduction_origin(lowering, ORIGIN_REDUCTION, layer, team);
    const enum collective_kind kind = placement->shards.sharding.reduction == REDUCTION_SCATTER
                                          ? COLLECTIVE_REDUCE_SCATTER
                                          : COLLECTIVE_ALL_REDUCE;
    const struct exchange reduction = add_exchange(lowering, reduction_form(lowering, layer), kind,
                                                   team_accelerators(lowering, placement, team),
                                                   plan_partial_bytes(lowering->plan, layer, team), origin);
    EACH (s, team) {
        exchange_wait_for_shard(lowering, reduction, lowering->computed[layer][*s]);
        hold_room(lowering, reduction.end, shard_accelerator(placement, *s),
                  shard_reduced_by(lowering->plan, layer, *s));
        lowering->finished[layer][*s] = reduction.end;
    }
}

int *emit_shards(struct lowering *lowering, struct step step, int_list *awaited)
{
    const struct placement *placement = &lowering->plan->placements[step.layer];
    const struct layer_shards *shards = &placement->shards;
    const struct turn_shards *turn = &shards->turns.items[step.turn];
    const int count = turn->end - turn->first;
    int *none = no_tasks(lowering, count);
    struct layer_tasks tasks = {step.layer, placement,
                                shards,     turn->first,
                                awaited,    no_tasks(lowering, count),
                                none,       none,
                                none,       .lead_share = lead_of(lowering, step.layer).share};
    emit_loads(lowering, step, awaited);
    if (mapping_trains(lowering->mapping))
        await_weights(lowering, step.layer, awaited);
    EACH (team, turn->statistics)
        emit_statistics(lowering, &tasks, *team);
    for (int phase = 0; phase < shards->phase_count; phase++) {
        int *computing = NEW_ARRAY(&lowering->tables, int, count);
        for (int s = turn->first; s < turn->end; s++)
            computing[s - turn->first] = emit_compute(lowering, &tasks, s, phase);
        if (phase + 1 < shards->phase_count)
            emit_pass(lowering, &tasks, computing, phase);
        tasks.computed = computing;
    }
    return tasks.computed;
}

void emit_step(struct lowering *lowering, struct step step, int_list *awaited)
{
    const int layer = step.layer;
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    const struct turn_shards *turn = &shards->turns.items[step.turn];
    enter_layer(lowering, layer);
    const int *computed = emit_shards(lowering, step, awaited);
    if (step.turn == 0) {
        lowering->computed[layer] = no_tasks(lowering, shards->count);
        lowering->finished[layer] = no_tasks(lowering, shards->count);
    }
    for (int s = turn->first; s < turn->end; s++)
        lowering->computed[layer][s] = lowering->finished[layer][s] = computed[s - turn->first];
    EACH (team, turn->reductions)
        emit_reduction(lowering, layer, *team);
    emit_traffic(lowering, shards->layer->output.tensor, step.turn);
}
