/* The order of the lowering: each wave forwards and backwards, then the update, then the schedule. */
#include "mapping/lower/lowering.h"

static void add_blocks(struct lowering *lowering)
{
    const struct mapping *mapping = lowering->mapping;
    struct task_graph *graph = lowering->lowered->graph;
    if (mapping->regime.microbatches == 1) {
        task_graph_add_block(graph, "batch", 1);
        return;
    }
    for (int wave = 0; wave < 2 && mapping->waves[wave].count > 0; wave++)
        for (int stage = 0; stage < lowering->lowered->staging->stages.count; stage++)
            for (int backward = 0; backward <= (mapping->regime.mode == MODE_TRAINING); backward++)
                task_graph_add_block(graph,
                                     arena_printf(lowering->arena, "stage %d %s%s", stage,
                                                  backward ? "backward" : "forward",
                                                  wave > 0 ? ", smaller" : ""),
                                     mapping->waves[wave].count);
}

static void emit_forward(struct lowering *lowering, const struct plan *plan, int wave)
{
    const struct workload *workload = plan->workload;
    const int accelerator_count = lowering->mapping->platform->accelerator_count;
    lowering->plan = plan;
    lowering->workload = workload;
    lowering->wave = wave;
    lowering->pass = PASS_FORWARD;
    lowering->last_stream = no_tasks(lowering, accelerator_count);
    for (int a = 0; a < accelerator_count; a++)
        lowering->recent[a] = (struct recent){{NONE, NONE}};
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].producer == NONE)
            emit_flow(lowering, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (plan->staging->layer_stages[layer] != NONE)
            emit_layer(lowering, layer,
                       NEW_ARRAY(lowering->arena, int_list, plan->placements[layer].spread.shards.count));
}

/* A sharded gradient has no room to add up over micro-batches, so from ZeRO 2 on each one's is reduced. */
static void emit_training(struct lowering *lowering, const struct plan *first)
{
    const int tensor_count = first->workload->tensors.count;
    const bool reduces_each = lowering->mapping->regime.zero >= ZERO_GRADIENTS;
    contribution_list *all = NEW_ARRAY(lowering->arena, contribution_list, tensor_count);
    for (const struct plan *plan = first; plan; plan = plan->next) {
        lowering->contributions = NEW_ARRAY(lowering->arena, contribution_list, tensor_count);
        emit_forward(lowering, plan, plan != first);
        emit_backward(lowering);
        if (reduces_each)
            emit_buckets(lowering);
        for (int tensor = 0; tensor < tensor_count; tensor++)
            EACH (contribution, lowering->contributions[tensor])
                PUSH(lowering->arena, &all[tensor], *contribution);
    }
    lowering->contributions = all;
    lowering->pass = PASS_UPDATE;
    if (lowering->mapping->regime.microbatches > 1)
        lowering->block = task_graph_add_block(lowering->lowered->graph, "update", 1);
    if (!reduces_each)
        emit_buckets(lowering);
    emit_update(lowering);
}

/* Traffic that waits for nothing, such as the host's inputs, would start for every micro-batch at once. It
 * goes one micro-batch at a time, into two buffers: each is free once its receiver has begun on what it held.
 */
static void pace_sources(struct lowering *lowering)
{
    struct task_graph *graph = lowering->lowered->graph;
    bool *waits = NEW_ARRAY(&lowering->scratch, bool, graph->tasks.count);
    EACH (dependency, graph->dependencies)
        waits[dependency->after] = true;
    struct table next_compute = {0}; /* by block and accelerator */
    for (int t = graph->tasks.count - 1; t >= 0; t--) {
        const struct task *task = &graph->tasks.items[t];
        if (task->kind == TASK_COMPUTE)
            table_put(&next_compute, &lowering->scratch, (int[]){task->block, task->compute.accelerator},
                      2 * sizeof(int), t);
        if (waits[t] || task_repeats(graph, t) == 1 ||
            (task->kind != TASK_TRANSFER && task->kind != TASK_COLLECTIVE))
            continue;
        const int receiver = task->kind == TASK_TRANSFER ? task->transfer.to : task->collective.members[0];
        const int reader = table_get(&next_compute, (int[]){task->block, receiver}, 2 * sizeof(int));
        task_graph_depend(graph, t, t, 1);
        if (reader != NONE)
            task_graph_depend(graph, reader, t, 2);
    }
}

static void add_orders(struct lowering *lowering)
{
    const int first_wave = lowering->mapping->waves[0].count;
    EACH (rota, lowering->lowered->staging->rotas) {
        struct order order = {rota->accelerators};
        EACH (visit, rota->visits) {
            const int wave = visit->microbatch >= first_wave;
            PUSH(lowering->arena, &order.turns,
                 (struct turn){visit_block(lowering, wave, visit->stage, visit->is_backward),
                               visit->microbatch - wave * first_wave});
        }
        PUSH(lowering->arena, &lowering->lowered->graph->orders, order);
    }
}

struct lowered *plan_lower(const struct plan *plan, enum naming naming, struct arena *arena)
{
    const struct mapping *mapping = plan->mapping;
    const struct workload *workload = plan->workload;
    struct lowered *lowered = NEW(arena, struct lowered);
    *lowered = (struct lowered){mapping, plan->staging, task_graph_create(arena)};
    struct lowering lowering = {
        .mapping = mapping,
        .lowered = lowered,
        .naming = naming,
        .computed = NEW_ARRAY(arena, int *, workload->layers.count),
        .finished = NEW_ARRAY(arena, int *, workload->layers.count),
        .moved = NEW_ARRAY(arena, int *, workload->tensors.count),
        .gathered = NEW_ARRAY(arena, int *, workload->tensors.count),
        .recent = NEW_ARRAY(arena, struct recent, mapping->platform->accelerator_count),
        .arena = arena,
    };
    add_blocks(&lowering);
    if (mapping->regime.mode == MODE_TRAINING)
        emit_training(&lowering, plan);
    else
        for (const struct plan *wave = plan; wave; wave = wave->next)
            emit_forward(&lowering, wave, wave != plan);
    if (mapping->regime.microbatches > 1) {
        pace_sources(&lowering);
        add_orders(&lowering);
    }
    arena_free(&lowering.scratch);
    return lowered;
}
