/* Drives the lowering. It emits one micro-batch of each group, forward and in training backward, then the
 * update of the weights. Last it adds the order in which each accelerator runs the blocks. */
#include "mapping/lower/lowering.h"
#include "sim/base/number.h"

static void add_blocks(struct lowering *lowering)
{
    const struct mapping *mapping = lowering->mapping;
    struct task_graph *graph = lowering->lowered->graph;
    if (mapping->run_settings.microbatches == 1) {
        task_graph_add_block(graph, "batch", 1);
        return;
    }
    for (int group = 0; lowering->plan->waits_for_room && group < 1 + (lowering->plan->next != NULL); group++)
        task_graph_add_block(graph, group > 0 ? "smaller micro-batch" : "micro-batch",
                             mapping->microbatch_groups[group].count);
    if (lowering->plan->waits_for_room)
        return;
    for (int group = 0; group < 2 && mapping->microbatch_groups[group].count > 0; group++)
        for (int stage = 0; stage < lowering->lowered->staging->stages.count; stage++)
            for (int backward = 0; backward <= (mapping_trains(mapping)); backward++)
                task_graph_add_block(graph,
                                     arena_printf(lowering->arena, "stage %d %s%s", stage,
                                                  backward ? "backward" : "forward",
                                                  group > 0 ? ", smaller" : ""),
                                     mapping->microbatch_groups[group].count);
}

static void emit_forward(struct lowering *lowering, const struct plan *plan, int group)
{
    const struct workload *workload = plan->workload;
    const int accelerator_count = lowering->mapping->platform->accelerator_count;
    lowering->plan = plan;
    lowering->workload = workload;
    lowering->group = group;
    lowering->pass = PASS_FORWARD;
    lowering->works = NEW_ARRAY(&lowering->tables, const struct work *, workload->layers.count);
    reset_load_queues(lowering);
    for (int a = 0; a < accelerator_count; a++)
        lowering->recent[a] = (struct recent){{NONE, NONE}, NONE};
    room_begin(lowering);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].producer == NONE)
            emit_traffic(lowering, tensor, 0);
    int_list **awaited = NEW_ARRAY(&lowering->tables, int_list *, workload->layers.count);
    for (int s = 0; s < plan->steps.count; s++) {
        const struct step step = plan->steps.items[s];
        room_reach_step(lowering, s);
        if (step.turn == 0)
            awaited[step.layer] =
                NEW_ARRAY(&lowering->tables, int_list, plan->placements[step.layer].shards.count);
        if (plan->staging->layer_stages[step.layer] != NONE)
            emit_step(lowering, step, awaited[step.layer]);
    }
    room_end(lowering);
    if (plan->waits_for_room && lowering->mapping->microbatch_groups[group].count > 1)
        chain_load_queues(lowering);
}

static void enter_update(struct lowering *lowering, const char *block_name)
{
    lowering->pass = PASS_UPDATE;
    if (lowering->mapping->run_settings.microbatches > 1)
        lowering->block = task_graph_add_block(lowering->lowered->graph, block_name, 1);
}

/* From ZeRO 2 on there is no room to accumulate whole gradients, so those of each micro-batch are reduced. */
static void emit_training(struct lowering *lowering, const struct plan *first)
{
    const int tensor_count = first->workload->tensors.count;
    const bool reduces_each = lowering->mapping->run_settings.zero >= ZERO_GRADIENTS;
    contribution_list *all = NEW_ARRAY(&lowering->tables, contribution_list, tensor_count);
    lowering->weight_gathers = NEW_ARRAY(&lowering->tables, weight_gather_list, tensor_count);
    list_buckets(lowering);
    if (mapping_gathers_weights_first(lowering->mapping)) {
        enter_update(lowering, "weights");
        emit_bucket_gathers(lowering, NULL);
    }
    for (const struct plan *plan = first; plan; plan = plan->next) {
        lowering->contributions = NEW_ARRAY(&lowering->tables, contribution_list, tensor_count);
        emit_forward(lowering, plan, plan != first);
        emit_backward(lowering);
        if (reduces_each)
            emit_buckets(lowering);
        for (int tensor = 0; tensor < tensor_count; tensor++)
            EACH (contribution, lowering->contributions[tensor])
                PUSH(&lowering->tables, &all[tensor], *contribution);
    }
    lowering->contributions = all;
    enter_update(lowering, "update");
    if (!reduces_each)
        emit_buckets(lowering);
    emit_update(lowering);
}

static bool is_repeated_traffic(const struct task_graph *graph, int task)
{
    const enum task_kind kind = graph->tasks.items[task].kind;
    return task_repeats(graph, task) > 1 && (kind == TASK_TRANSFER || kind == TASK_COLLECTIVE);
}

/* Traffic that waits for nothing, such as the host's inputs, would start for every micro-batch at once. So it
 * goes one micro-batch at a time, into two buffers. One is free once the receiver's next task has ended. */
static void pace_sources(struct lowering *lowering)
{
    struct task_graph *graph = lowering->lowered->graph;
    bool *waits = NEW_ARRAY(&lowering->scratch, bool, graph->tasks.count);
    EACH (dependency, graph->dependencies)
        waits[dependency->after] = true;
    bool *has_sources = NEW_ARRAY(&lowering->scratch, bool, graph->blocks.count);
    for (int t = 0; t < graph->tasks.count; t++)
        if (!waits[t] && is_repeated_traffic(graph, t))
            has_sources[graph->tasks.items[t].block] = true;
    struct table next_compute = {0}; /* by block and accelerator */
    for (int t = graph->tasks.count - 1; t >= 0; t--) {
        const struct task *task = &graph->tasks.items[t];
        if (task->kind == TASK_COMPUTE && has_sources[task->block])
            table_put(&next_compute, &lowering->scratch, (int[]){task->block, task->compute.accelerator},
                      2 * sizeof(int), t);
        if (waits[t] || !is_repeated_traffic(graph, t))
            continue;
        task_graph_depend(graph, t, t, 1);
        struct node_span receivers = task_receivers(task);
        receivers.count = task->kind == TASK_COLLECTIVE ? 1 : receivers.count;
        EACH (receiver, receivers) {
            const int reader = table_get(&next_compute, (int[]){task->block, *receiver}, 2 * sizeof(int));
            if (reader != NONE)
                task_graph_depend(graph, reader, t, 2);
        }
    }
}

static void add_orders(struct lowering *lowering)
{
    const int first_count = lowering->mapping->microbatch_groups[0].count;
    EACH (device_schedule, lowering->lowered->staging->device_schedules) {
        struct order order = {device_schedule->accelerators};
        EACH (visit, device_schedule->visits) {
            const int group = visit->microbatch >= first_count;
            PUSH(lowering->arena, &order.turns,
                 (struct turn){visit_block(lowering, group, visit->stage, visit->is_backward),
                               visit->microbatch - group * first_count});
        }
        PUSH(lowering->arena, &lowering->lowered->graph->orders, order);
    }
}

static int64_t usual_task_count(const struct plan *plan)
{
    int64_t count = 0;
    for (int layer = 0; layer < plan->workload->layers.count; layer++) {
        const struct layer_shards *shards = &plan->placements[layer].shards;
        const struct tensor_traffic *traffic =
            &plan->traffic[plan->workload->layers.items[layer].output.tensor];
        count += (int64_t)shards->count * (2 * shards->phase_count - 1) + shards->reductions.count +
                 shards->statistics.count + traffic->moves.count + traffic->gathers.count;
    }
    return (mapping_trains(plan->mapping) ? 4 : 1) * count +
           2 * (int64_t)plan->mapping->platform->accelerator_count;
}

/* Reserves generously: a list that grows in an arena leaves copies behind, but untouched pages are free. */
static void reserve_graph(struct lowered *lowered, const struct plan *plan, struct arena *arena)
{
    enum { WAITS_A_TASK = 4, MOST_RESERVED = 1 << 24 };
    const int count = (int)min_int64(usual_task_count(plan) * (plan->next ? 2 : 1), MOST_RESERVED);
    struct task_graph *graph = lowered->graph;
    graph->tasks.items = NEW_ARRAY(arena, struct task, count);
    lowered->origins.items = NEW_ARRAY(arena, struct origin, count);
    graph->tasks.capacity = lowered->origins.capacity = count;
    graph->dependencies.capacity = WAITS_A_TASK * count;
    graph->dependencies.items = NEW_ARRAY(arena, struct dependency, graph->dependencies.capacity);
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
        .computed = NEW_ARRAY(arena, int *, workload->layers.count),
        .finished = NEW_ARRAY(arena, int *, workload->layers.count),
        .moved = NEW_ARRAY(arena, int *, workload->tensors.count),
        .gathered = NEW_ARRAY(arena, int *, workload->tensors.count),
        .turn_moves = NEW_ARRAY(arena, int_list *, workload->tensors.count),
        .plan = plan,
        .workload = workload,
        .entered_unit = NONE,
        .recent = NEW_ARRAY(arena, struct recent, mapping->platform->accelerator_count),
        .arena = arena,
    };
    reserve_graph(lowered, plan, arena);
    add_blocks(&lowering);
    if (mapping_trains(mapping))
        emit_training(&lowering, plan);
    else
        for (const struct plan *group = plan; group; group = group->next)
            emit_forward(&lowering, group, group != plan);
    charge_dispatch(&lowering);
    if (mapping->run_settings.microbatches > 1 && !plan->waits_for_room) {
        pace_sources(&lowering);
        add_orders(&lowering);
    }
    arena_free(&lowering.scratch);
    arena_free(&lowering.tables);
    /* Names cost as much as the rest of a task, so a search goes without. */
    if (naming == TASKS_NAMED)
        name_tasks(lowered, arena);
    return lowered;
}
