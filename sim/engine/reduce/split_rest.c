/* Writes out each run that a paused replay left as a task of its own, in graph order, with a block for each
 * instance. The clock starts from 0 again, and delays bring the state back to what it was:
 *   - A run that was ready waits for a delay that ends when it became ready.
 *   - An accelerator that was computing is kept busy until that run started, and so chooses it again.
 * Runs that were under way thus start again at their own times. They take the same course, as the replay
 * pauses only while none of them has shared a channel with another run. */
#include <math.h>
#include <stdlib.h>

#include "sim/engine/reduce/split.h"

struct writer {
    const struct program *whole;
    struct task_graph *graph;
    LIST(struct run) runs; /* with tasks of the whole program */
    int first_copy;        /* the task of the first run */
    int_list *runs_of;     /* by task of the whole program, in order of instance */
    struct table blocks;   /* from a turn to its block, less one */
};

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return a->instance != b->instance ? a->instance - b->instance : a->task - b->task;
}

static void list_runs(struct writer *writer, const struct split *split, const struct timeline *paused)
{
    struct arena *arena = writer->graph->arena;
    const int_list early = split->early.graph->source_tasks;
    for (int i = 0; i < paused->run_count; i++) {
        PUSH(arena, &writer->runs, paused->runs[i]);
        writer->runs.items[i].task = early.items[paused->runs[i].task];
    }
    for (int task = 0, next = 0; task < writer->whole->graph->tasks.count; task++) {
        if (next < early.count && early.items[next] == task)
            next++;
        else
            PUSH(arena, &writer->runs, (struct run){task, .ready_s = NAN, .start_s = NAN});
    }
    if (writer->runs.count > 1)
        qsort(writer->runs.items, (size_t)writer->runs.count, sizeof *writer->runs.items, compare_runs);
}

/* Adds a task that stands for `run`, or serves it. */
static int add_task(struct writer *writer, const struct run *run, struct task task)
{
    PUSH(writer->graph->arena, &writer->graph->source_tasks, run->task);
    return task_graph_add_task(writer->graph, &task);
}

static void hold_accelerators(struct writer *writer)
{
    EACH (run, writer->runs) {
        const struct task *task = &writer->whole->graph->tasks.items[run->task];
        if (task->kind == TASK_COMPUTE && run->start_s > 0)
            add_task(writer, run,
                     (struct task){TASK_COMPUTE, .compute = {task->compute.accelerator, run->start_s}});
    }
}

static void copy_runs(struct writer *writer)
{
    struct task_graph *graph = writer->graph;
    writer->first_copy = graph->tasks.count;
    EACH (run, writer->runs) {
        const struct turn turn = {writer->whole->graph->tasks.items[run->task].block, run->instance};
        const int block = 1 + table_number(&writer->blocks, graph->arena, &turn, sizeof turn);
        if (block == graph->blocks.count)
            task_graph_add_block(graph, NULL, 1);
        PUSH(graph->arena, &writer->runs_of[run->task], (int)(run - writer->runs.items));
        struct task copy = writer->whole->graph->tasks.items[run->task];
        copy.block = block;
        add_task(writer, run, copy);
    }
}

/* Makes a run wait for those that are left of the runs that `wait` names. */
static void copy_wait(struct writer *writer, const struct dependency *wait, int run)
{
    const int_list before = writer->runs_of[wait->before];
    const int awaited = wait->lag == LAG_ALL ? 0 : writer->runs.items[run].instance - wait->lag;
    int low = 0;
    for (int high = before.count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (writer->runs.items[before.items[middle]].instance < awaited)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < before.count &&
           (wait->lag == LAG_ALL || writer->runs.items[before.items[low]].instance == awaited);
         low++)
        task_graph_depend(writer->graph, writer->first_copy + before.items[low], writer->first_copy + run, 0);
}

static void copy_waits(struct writer *writer, int index)
{
    const struct run *run = &writer->runs.items[index];
    const struct dependency_index waits = writer->whole->waits;
    for (int i = waits.first[run->task]; i < waits.first[run->task + 1]; i++)
        copy_wait(writer, &waits.items[i], index);
    if (!isnan(run->ready_s))
        task_graph_depend(writer->graph,
                          add_task(writer, run, (struct task){TASK_DELAY, .delay_s = run->ready_s}),
                          writer->first_copy + index, 0);
}

static void copy_orders(struct writer *writer)
{
    EACH (order, writer->whole->graph->orders) {
        struct order copy = {order->accelerators};
        EACH (turn, order->turns) {
            const int block = table_get(&writer->blocks, turn, sizeof *turn);
            if (block != NONE)
                PUSH(writer->graph->arena, &copy.turns, (struct turn){1 + block});
        }
        PUSH(writer->graph->arena, &writer->graph->orders, copy);
    }
}

const struct program *split_rest(const struct split *split, const struct timeline *paused,
                                 struct arena *arena)
{
    const struct program *whole = split->whole;
    struct writer writer = {whole, task_graph_create(arena),
                            .runs_of = NEW_ARRAY(arena, int_list, whole->graph->tasks.count)};
    writer.graph->source = whole->graph;
    task_graph_add_block(writer.graph, NULL, 1);
    const int most_runs = paused->run_count + whole->graph->tasks.count;
    RESERVE(arena, &writer.runs, most_runs);
    RESERVE(arena, &writer.graph->tasks, 2 * most_runs + whole->platform->accelerator_count);
    RESERVE(arena, &writer.graph->dependencies, 2 * most_runs);
    list_runs(&writer, split, paused);
    hold_accelerators(&writer);
    copy_runs(&writer);
    for (int run = 0; run < writer.runs.count; run++)
        copy_waits(&writer, run);
    copy_orders(&writer);
    struct program *rest = NEW(arena, struct program);
    *rest = program_derive(whole, writer.graph, arena);
    rest->counts_from_s = paused->latency_s;
    return rest;
}
