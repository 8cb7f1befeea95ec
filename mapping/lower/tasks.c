/* Adds tasks to the graph, with their origins. */
#include <assert.h>

#include "mapping/lower/lowering.h"

int visit_block(const struct lowering *lowering, int group, int stage, bool is_backward)
{
    const struct run_settings *run_settings = &lowering->mapping->run_settings;
    const int directions = run_settings->mode == MODE_TRAINING ? 2 : 1;
    return run_settings->microbatches == 1
               ? 0
               : (group * lowering->lowered->staging->stages.count + stage) * directions + is_backward;
}

void enter_layer(struct lowering *lowering, int layer)
{
    lowering->block = visit_block(lowering, lowering->group, lowering->plan->staging->layer_stages[layer],
                                  lowering->pass != PASS_FORWARD);
}

static int add_task(struct lowering *lowering, struct task task, struct origin origin)
{
    struct lowered *lowered = lowering->lowered;
    task.block = lowering->block;
    task.origin = lowered->origins.count;
    origin.pass = lowering->pass;
    origin.group = lowering->group;
    PUSH(lowering->arena, &lowered->origins, origin);
    return task_graph_add_task(lowered->graph, &task);
}

int add_compute(struct lowering *lowering, struct compute_cost cost, const struct origin *origin)
{
    return add_task(lowering,
                    (struct task){cost.time_s > 0 ? TASK_COMPUTE : TASK_JOIN,
                                  .compute = {origin->accelerator, cost.time_s, cost.energy_j}},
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
    struct collective collective = {kind, lowering->mapping->run_settings.algorithm, members.items,
                                    members.count, bytes};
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
    int *tasks = NEW_ARRAY(&lowering->tables, int, count);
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
