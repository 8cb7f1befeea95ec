/* Finds the early tasks and their symmetry, and joins the two timelines. split_rest.c makes the second
 * program. */
#include "sim/engine/reduce/split.h"

#include "sim/base/number.h"

/* The rest is written out run by run, so it must be small, and a small part of the whole. */
enum { MOST_RUNS_LEFT = 1000000, LEAST_RUNS_A_RUN_LEFT = 4, LEAST_MEAN_REPEATS = 16 };

/* Returns the last repeated task for all of whose instances this one waits, or NONE. */
static int last_awaited_in_full(const struct program *program, int task)
{
    int last = NONE;
    for (int i = program->waits.first[task]; i < program->waits.first[task + 1]; i++) {
        const struct dependency *wait = &program->waits.items[i];
        if (wait->lag == LAG_ALL && task_repeats(program->graph, wait->before) > 1 && wait->before > last)
            last = wait->before;
    }
    return last;
}

/* Returns the late tasks, and marks them. */
static int_list find_late(const struct program *program, bool *is_late, struct arena *arena)
{
    int_list late = {0};
    for (int task = 0; task < program->graph->tasks.count; task++) {
        is_late[task] = last_awaited_in_full(program, task) != NONE;
        if (is_late[task])
            PUSH(arena, &late, task);
    }
    for (int next = 0; next < late.count; next++) {
        for (int i = program->first_follower[late.items[next]];
             i < program->first_follower[late.items[next] + 1]; i++) {
            const int follower = program->waits.items[program->followers[i]].after;
            if (!is_late[follower])
                PUSH(arena, &late, follower);
            is_late[follower] = true;
        }
    }
    return late;
}

/* A late task in an order would hold up early ones before it is ready. The rest cannot restore a lock's
 * queue. */
static bool can_split(const struct program *program, int_list late)
{
    EACH (task, program->graph->tasks)
        if (task->locks)
            return false;
    EACH (task, late)
        if (task_repeats(program->graph, *task) > 1 ||
            (program->graph->tasks.items[*task].kind == TASK_COMPUTE && program->facts[*task].turns))
            return false;
    return late.count > 0;
}

/* Returns, by task of the whole program, its index among the early ones. */
static const int *keep_early(struct split *split, const bool *is_late, struct arena *arena)
{
    const struct program *whole = split->whole;
    struct task_graph *graph = task_graph_derive(whole->graph, arena);
    int *copies = NEW_ARRAY(arena, int, whole->graph->tasks.count);
    for (int task = 0; task < whole->graph->tasks.count; task++)
        copies[task] = is_late[task] ? NONE : task_graph_copy_task(graph, task);
    EACH (wait, whole->graph->dependencies)
        if (!is_late[wait->after])
            task_graph_depend(graph, copies[wait->before], copies[wait->after], wait->lag);
    graph->orders = whole->graph->orders;
    split->early = program_derive(whole, graph, arena);
    return copies;
}

static double event_count(const struct program *program)
{
    return (double)program->run_count + program_message_count(program);
}

struct split *split_find(const struct program *program, struct arena *arena)
{
    const struct task_graph *graph = program->graph;
    if (program->options.is_plain || program->options.keep_runs ||
        program->run_count < (int64_t)LEAST_MEAN_REPEATS * graph->tasks.count || graph_has_priorities(graph))
        return NULL;
    bool *is_late = NEW_ARRAY(arena, bool, graph->tasks.count);
    const int_list late = find_late(program, is_late, arena);
    if (!can_split(program, late))
        return NULL;
    struct split *split = NEW(arena, struct split);
    split->whole = program;
    const int *copies = keep_early(split, is_late, arena);
    split->symmetry = symmetry_find(&split->early, arena);
    if (!split->symmetry || 3 * event_count(&split->symmetry->reduced) > 2 * event_count(&split->early))
        return NULL;
    bool *pauses_before = NEW_ARRAY(arena, bool, split->symmetry->reduced.graph->tasks.count);
    EACH (task, late) {
        const int awaited = last_awaited_in_full(program, *task);
        if (awaited != NONE)
            pauses_before[split->symmetry->task_classes[copies[awaited]]] = true;
    }
    struct program *first = &split->symmetry->reduced;
    first->pauses_before = pauses_before;
    first->most_runs_left = min_int64(first->run_count / LEAST_RUNS_A_RUN_LEFT,
                                      MOST_RUNS_LEFT * first->run_count / split->early.run_count);
    return split;
}

void split_join(const struct split *split, const struct timeline *paused, struct timeline *rest,
                struct arena *arena)
{
    const struct platform *platform = split->whole->platform;
    struct accelerator_time *times =
        COPY_ARRAY(arena, struct accelerator_time, rest->accelerators, platform->accelerator_count);
    for (int i = 0; i < platform->accelerator_count; i++) {
        times[i].compute_s += paused->accelerators[i].compute_s;
        times[i].waiting_s += paused->accelerators[i].waiting_s;
        times[i].idle_s += paused->accelerators[i].idle_s;
    }
    struct channel_use *uses =
        COPY_ARRAY(arena, struct channel_use, rest->channels, platform_channel_count(platform));
    for (int i = 0; i < platform_channel_count(platform); i++) {
        uses[i].bytes += paused->channels[i].bytes;
        uses[i].busy_s += paused->channels[i].busy_s;
    }
    rest->accelerators = times;
    rest->channels = uses;
    rest->traffic_bytes = split->whole->traffic_bytes;
    rest->shortcuts.lone_flows += paused->shortcuts.lone_flows;
    rest->shortcuts.repeated_flows += paused->shortcuts.repeated_flows;
    rest->shortcuts.needed_simgrid |= paused->shortcuts.needed_simgrid;
    rest->shortcuts.updated_whole |= paused->shortcuts.updated_whole;
    rest->shortcuts.was_split = true;
}
