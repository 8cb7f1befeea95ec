/* Adds tasks to the graph, with their origins and names. */
#include <assert.h>

#include "mapping/lower/lowering.h"

int visit_block(const struct lowering *lowering, int wave, int stage, bool is_backward)
{
    const struct regime *regime = &lowering->mapping->regime;
    const int directions = regime->mode == MODE_TRAINING ? 2 : 1;
    return regime->microbatches == 1
               ? 0
               : (wave * lowering->lowered->staging->stages.count + stage) * directions + is_backward;
}

void enter_layer(struct lowering *lowering, int layer)
{
    lowering->block = visit_block(lowering, lowering->wave, lowering->plan->staging->layer_stages[layer],
                                  lowering->pass != PASS_FORWARD);
}

static const char *node_name(const struct lowering *lowering, int node)
{
    return lowering->mapping->platform->nodes.items[node].name;
}

static const char *subject_of(const struct lowering *lowering, const struct origin *origin)
{
    const struct tensor *tensors = lowering->workload->tensors.items;
    if (origin->contents.count > 0)
        return arena_printf(lowering->arena, "%s%s", tensors[origin->contents.items[0].tensor].name,
                            origin->contents.count > 1 ? " and more" : "");
    if (origin->kind == ORIGIN_UPDATE)
        return "update";
    const bool is_of_layer =
        origin->kind == ORIGIN_SHARD || origin->kind == ORIGIN_STATISTICS || origin->kind == ORIGIN_GATE;
    return is_of_layer ? lowering->workload->layers.items[origin->layer].name
                       : tensors[origin->data.tensor].name;
}

/* As "c1 @a0", "c1 backward a1>a0" or "c2 all-reduce @a0"; a name that is taken gets the task's number. */
static const char *name_task(struct lowering *lowering, const struct task *task, const struct origin *origin)
{
    static const char *const passes[] = {"", " recompute", " backward", ""};
    struct arena *arena = lowering->arena;
    const char *name = arena_printf(arena, "%s%s", subject_of(lowering, origin), passes[lowering->pass]);
    if (task->kind == TASK_TRANSFER)
        name = arena_printf(arena, "%s %s>%s", name, node_name(lowering, task->transfer.from),
                            node_name(lowering, task->transfer.to));
    else if (task->kind == TASK_COLLECTIVE)
        name = arena_printf(arena, "%s %s @%s", name, collective_kind_names[task->collective.kind],
                            node_name(lowering, task->collective.members[0]));
    else if (origin->kind == ORIGIN_GATE)
        name = arena_printf(arena, "%s start", name);
    else
        name = arena_printf(arena, "%s @%s", name, node_name(lowering, origin->accelerator));
    while (table_get_text(&lowering->names, name) != NONE)
        name = arena_printf(arena, "%s #%d", name, lowering->lowered->graph->tasks.count);
    table_put_text(&lowering->names, arena, name, 0);
    return name;
}

static int add_task(struct lowering *lowering, struct task task, struct origin origin)
{
    struct lowered *lowered = lowering->lowered;
    /* Names cost more than the rest of a task, so a search goes without. */
    task.name = lowering->naming == TASKS_NAMED ? name_task(lowering, &task, &origin) : NULL;
    task.block = lowering->block;
    task.origin = lowered->origins.count;
    origin.pass = lowering->pass;
    origin.wave = lowering->wave;
    PUSH(lowering->arena, &lowered->origins, origin);
    return task_graph_add_task(lowered->graph, &task);
}

int add_compute(struct lowering *lowering, double time_s, const struct origin *origin)
{
    return add_task(
        lowering,
        (struct task){time_s > 0 ? TASK_COMPUTE : TASK_JOIN, .compute = {origin->accelerator, time_s}},
        *origin);
}

int add_transfer(struct lowering *lowering, int from, int to, const struct origin *origin)
{
    struct origin arrival = *origin;
    arrival.accelerator = to;
    return add_task(
        lowering,
        (struct task){TASK_TRANSFER, .transfer = {from, to, access_bytes(lowering->workload, origin->data)}},
        arrival);
}

int add_collective(struct lowering *lowering, enum collective_kind kind, int_list members, int64_t bytes,
                   const struct origin *origin)
{
    assert(members.count > 0);
    struct collective collective = {kind, lowering->mapping->regime.algorithm, members.items, members.count,
                                    bytes};
    struct error ignored;
    if (collective.algorithm && !collective_check(&collective, &ignored))
        collective.algorithm = NULL;
    return add_task(lowering, (struct task){TASK_COLLECTIVE, .collective = collective}, *origin);
}

void wait_for(struct lowering *lowering, int task, int before)
{
    struct task_graph *graph = lowering->lowered->graph;
    if (before != NONE)
        task_graph_depend(graph, before, task,
                          lowering->pass == PASS_UPDATE && task_repeats(graph, before) > 1 ? LAG_ALL : 0);
}

int in_this_block(const struct lowering *lowering, int task)
{
    return task != NONE && lowering->lowered->graph->tasks.items[task].block == lowering->block ? task : NONE;
}

int *no_tasks(struct lowering *lowering, int count)
{
    int *tasks = NEW_ARRAY(lowering->arena, int, count);
    for (int i = 0; i < count; i++)
        tasks[i] = NONE;
    return tasks;
}

int_list team_accelerators(struct lowering *lowering, const struct placement *placement, int_list team)
{
    const int_list accelerators = int_list_copy(team, lowering->arena);
    EACH (member, accelerators)
        *member = shard_accelerator(placement, *member);
    return accelerators;
}
