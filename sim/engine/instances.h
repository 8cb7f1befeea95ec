/* Tracks which tasks are ready. An instance of a block is opened when the replay first touches it, and closed
 * when its last task ends. Its memory is then reused for another instance. */
#pragma once

#include "sim/engine/program.h"

struct instance;

/* One task of an open instance. */
struct live_task {
    struct run run;
    int unmet;       /* counts the dependencies still to end; NONE once the task has ended */
    bool has_shared; /* a flow of its has shared a channel with another run's */
    struct instance *instance;
};

struct block_state;

/* The data that the end of a task reads. It is kept together, as a large graph does not fit in the caches. */
struct task_state {
    int instances_left;
    int first_release, first_outer, end; /* its range in `releases`; other instances from first_outer on */
};

struct instances {
    const struct program *program;
    struct arena *arena;
    struct block_state *blocks;
    struct task_state *tasks;
    int *releases;    /* followers: a position in the same instance, or else an index of a wait */
    int *inner_waits; /* by task: how many waits it has, or NONE if one leaves its instance */
    bool *wholly_met; /* by wait with LAG_ALL: whether every instance of `before` has ended */
    int64_t live_count, instance_count;
    bool overflowed;                /* too many tasks were open at once, and the replay cannot go on */
    LIST(struct live_task *) ready; /* the caller takes these away; their `cause` is set */
};

/* Each block's first instance does not count against the limit on tasks, as the graph is as large itself. */
enum { MOST_OPEN_TASKS = 8000000, MOST_OPEN_INSTANCES = 2000000 };

/* Makes ready the tasks that wait for nothing. */
void instances_start(struct instances *instances, const struct program *program, struct arena *arena);

/* Makes ready the tasks that waited only for `live`, which must not be used again. */
void instances_end_task(struct instances *instances, struct live_task *live, int cause);

/* Lists the runs that have not ended. Those that are not ready have NaN for their times. */
struct run *instances_list_left(const struct instances *instances, int count);

bool instances_has_ended(const struct instances *instances, int task, int instance);

/* Returns the instance of `before` that this instance of `after` waits for, or NONE. Not for LAG_ALL. */
static inline int awaited_instance(const struct task_graph *graph, const struct dependency *wait,
                                   int instance)
{
    const int awaited = instance - wait->lag;
    return awaited == 0 || (awaited > 0 && awaited < task_repeats(graph, wait->before)) ? awaited : NONE;
}
