/* Writes the message for a deadlock. Every unfinished task waits for another unfinished one, through a
 * dependency or its accelerator's order. Following these waits always ends in a cycle, which is printed. */
#include <assert.h>

#include "sim/engine/state.h"

enum { MOST_SHOWN = 12 };

struct waiter {
    int task, instance;
    bool by_order; /* the previous task in the cycle waits for this one because of an order */
};

static int first_instance_left(const struct dispatcher *dispatcher, int task)
{
    if (dispatcher->instances.tasks[task].instances_left == 0)
        return NONE;
    int instance = 0;
    while (instances_has_ended(&dispatcher->instances, task, instance))
        instance++;
    return instance;
}

static struct waiter holder_of_turn(const struct dispatcher *dispatcher, int device_order)
{
    const struct program *program = dispatcher->program;
    const int accelerator = program->device_orders.items[device_order].accelerator;
    const struct turn turn =
        program->device_orders.items[device_order].order->turns.items[dispatcher->cursors[device_order].turn];
    struct waiter holder = {NONE, turn.instance, true};
    EACH (index, program->block_tasks[turn.block]) {
        const struct task *task = &program->graph->tasks.items[*index];
        if (holder.task == NONE && task->kind == TASK_COMPUTE && task->compute.accelerator == accelerator &&
            !instances_has_ended(&dispatcher->instances, *index, turn.instance))
            holder.task = *index;
    }
    assert(holder.task != NONE);
    return holder;
}

static struct waiter awaited_by(const struct dispatcher *dispatcher, struct waiter waiter)
{
    const struct program *program = dispatcher->program;
    for (int i = program->waits.first[waiter.task]; i < program->waits.first[waiter.task + 1]; i++) {
        const struct dependency *wait = &program->waits.items[i];
        const int instance = wait->lag == LAG_ALL ? first_instance_left(dispatcher, wait->before)
                                                  : awaited_instance(program->graph, wait, waiter.instance);
        if (instance != NONE && !instances_has_ended(&dispatcher->instances, wait->before, instance))
            return (struct waiter){wait->before, instance};
    }
    return holder_of_turn(dispatcher, program->facts[waiter.task].device_order);
}

static void append_waiter(const struct dispatcher *dispatcher, struct waiter waiter, struct error *error)
{
    const struct task_graph *graph = dispatcher->program->graph;
    const struct task *task = &graph->tasks.items[waiter.task];
    error_append(error, "\"%s\"", task_label(graph, waiter.task, dispatcher->arena));
    if (task_repeats(graph, waiter.task) > 1)
        error_append(error, " (instance %d)", waiter.instance);
    if (task->kind == TASK_COMPUTE)
        error_append(error, " on %s",
                     dispatcher->program->platform->nodes.items[task->compute.accelerator].name);
}

static struct waiter find_loop(const struct dispatcher *dispatcher)
{
    struct waiter waiter = {0};
    while ((waiter.instance = first_instance_left(dispatcher, waiter.task)) == NONE)
        waiter.task++;
    struct table seen = {0};
    while (table_add(&seen, dispatcher->arena, (int[]){waiter.task, waiter.instance}, 2 * sizeof(int)))
        waiter = awaited_by(dispatcher, waiter);
    return waiter;
}

void deadlock_describe(const struct dispatcher *dispatcher, struct error *error)
{
    const struct waiter first = find_loop(dispatcher);
    error_set(error, ERROR_NO_ANSWER, "deadlock: ");
    append_waiter(dispatcher, first, error);
    struct waiter waiter = first;
    bool closed = false;
    for (int shown = 0; shown < MOST_SHOWN && !closed; shown++) {
        waiter = awaited_by(dispatcher, waiter);
        closed = waiter.task == first.task && waiter.instance == first.instance;
        error_append(error, "%s %s ", shown > 0 ? ", which" : "",
                     waiter.by_order ? "is ordered after" : "waits for");
        append_waiter(dispatcher, waiter, error);
    }
    error_append(error, "%s; change an order or a dependency", closed ? "" : ", and so on in a loop");
}
