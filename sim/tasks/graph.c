/* Builds a task graph. It asserts against our own mistakes only; readers check for the user's. */
#include "sim/tasks/graph.h"

#include <assert.h>

struct task_graph *task_graph_create(struct arena *arena)
{
    struct task_graph *graph = NEW(arena, struct task_graph);
    graph->arena = arena;
    return graph;
}

int task_graph_add_block(struct task_graph *graph, const char *name, int repeats)
{
    assert(repeats >= 1);
    PUSH(graph->arena, &graph->blocks, (struct block){name, repeats});
    return graph->blocks.count - 1;
}

int task_graph_add_task(struct task_graph *graph, const struct task *task)
{
    assert(task->block >= 0 && task->block < graph->blocks.count);
    PUSH(graph->arena, &graph->tasks, *task);
    return graph->tasks.count - 1;
}

void task_graph_depend(struct task_graph *graph, int before, int after, int lag)
{
    assert(before >= 0 && after >= 0 && (lag >= 0 || lag == LAG_ALL));
    PUSH(graph->arena, &graph->dependencies, (struct dependency){before, after, lag});
}

struct task_graph *task_graph_derive(const struct task_graph *source, struct arena *arena)
{
    struct task_graph *graph = task_graph_create(arena);
    graph->blocks = source->blocks;
    graph->source = source;
    return graph;
}

int task_graph_copy_task(struct task_graph *graph, int source_task)
{
    PUSH(graph->arena, &graph->source_tasks, source_task);
    return task_graph_add_task(graph, &graph->source->tasks.items[source_task]);
}

int64_t graph_run_count(const struct task_graph *graph)
{
    int64_t count = 0;
    for (int task = 0; task < graph->tasks.count; task++)
        count += task_repeats(graph, task);
    return count;
}

bool graph_has_priorities(const struct task_graph *graph)
{
    EACH (task, graph->tasks)
        if (task->kind == TASK_COMPUTE && task->compute.priority != 0)
            return true;
    return false;
}

const char *task_label(const struct task_graph *graph, int task, struct arena *arena)
{
    if (graph->source)
        return task_label(graph->source, graph->source_tasks.items[task], arena);
    const char *name = graph->tasks.items[task].name;
    return name ? name : arena_printf(arena, "#%d", task);
}

struct dependency_index task_graph_waits(const struct task_graph *graph, struct arena *arena)
{
    /* This is a counting sort. Counts are stored two places on, so that filling leaves each start in
     * place. */
    int *first = NEW_ARRAY(arena, int, graph->tasks.count + 2);
    struct dependency *items = NEW_ARRAY(arena, struct dependency, graph->dependencies.count);
    EACH (dependency, graph->dependencies)
        first[dependency->after + 2]++;
    for (int task = 0; task < graph->tasks.count; task++)
        first[task + 2] += first[task + 1];
    EACH (dependency, graph->dependencies)
        items[first[dependency->after + 1]++] = *dependency;
    return (struct dependency_index){first, items};
}

void transfer_add_receiver(struct task *task, int node, struct arena *arena)
{
    if (task->transfer.receivers.count == 0)
        PUSH(arena, &task->transfer.receivers, task->transfer.to);
    PUSH(arena, &task->transfer.receivers, node);
}

const struct route *transfer_route(const struct task *task, const struct platform *platform)
{
    return task->transfer.receivers.count > 0
               ? platform_multicast_route(platform, task->transfer.from, task->transfer.receivers)
               : platform_route(platform, task->transfer.from, task->transfer.to);
}
