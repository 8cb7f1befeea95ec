/* Adds tasks to the graph, with their origins. */
#include <assert.h>

#include "mapping/lower/lowering.h"

int visit_block(const struct lowering *lowering, int group, int stage, bool is_backward)
{
    const struct run_settings *run_settings = &lowering->mapping->run_settings;
    const int directions = run_settings->mode == MODE_TRAINING ? 2 : 1;
    return run_settings->microbatches == 1 || lowering->plan->waits_for_room
               ? group
               : (group * lowering->lowered->staging->stages.count + stage) * directions + is_backward;
}

int unit_visit(const struct lowering *lowering, int layer)
{
    return (lowering->plan->staging->layer_units[layer] * 2 + lowering->group) * 2 +
           (lowering->pass != PASS_FORWARD);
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

/* The batch holds the last task for each source, block and bounding box of the data. */
int add_delivery(struct lowering *lowering, struct table *batch, int from, int to,
                 const struct origin *origin)
{
    const struct region region = origin->data.region;
    if (!lowering->mapping->platform->has_multicast || origin->is_free || region.count == 0)
        return add_transfer(lowering, from, to, origin);
    const int rank = lowering->workload->tensors.items[origin->data.tensor].shape.rank;
    struct span key[MAX_RANK + 1] = {{from, lowering->block}};
    for (int axis = 0; axis < rank; axis++)
        key[axis + 1] = region_extent(region, axis);
    const size_t size = (size_t)(rank + 1) * sizeof *key;
    const int earlier = table_get(batch, key, size);
    struct task *shared = earlier == NONE ? NULL : &lowering->lowered->graph->tasks.items[earlier];
    if (shared && region_equal(lowering->lowered->origins.items[shared->origin].data.region, region)) {
        transfer_add_receiver(shared, to, lowering->arena);
        return earlier;
    }
    const int task = add_transfer(lowering, from, to, origin);
    table_put(batch, &lowering->tables, key, size, task);
    return task;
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
    if (before == NONE)
        return;
    const bool is_for_all =
        lowering->pass == PASS_UPDATE
            ? task_repeats(graph, before) > 1
            : origin_at(lowering, before)->pass == PASS_UPDATE && task_repeats(graph, task) > 1;
    task_graph_depend(graph, before, task, is_for_all ? LAG_ALL : 0);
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
