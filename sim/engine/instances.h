/* Which tasks are ready. An instance of a block exists from when the replay first touches it until its last
 * task ends, and then its memory serves another. */
#pragma once

#include "sim/engine/program.h"

struct instance;

/* One task of one instance. */
struct live_task {
    struct run run;
    int unmet; /* dependencies still to end; NONE once the task itself has */
    struct instance *instance;
};

struct block_state;

/* What the end of a task reads, side by side, as a large graph does not fit in the processor's caches. */
struct task_state {
    int instances_left;
    int first_release, first_outer, end; /* its followers: those within its own instance, and then the rest */
};

struct instances {
    const struct program *program;
    struct arena *arena;
    struct block_state *blocks;
    struct task_state *tasks;
    int *releases;    /* a follower within the instance by its position, and any other by its wait */
    int *inner_waits; /* by task: how many it has, or NONE if any leads out of its instance */
    bool *wholly_met; /* by wait: for one with LAG_ALL, whether its `before` has ended */
    int64_t live_count, instance_count;
    bool overflowed;                /* too many tasks were open at once, and the replay cannot go on */
    LIST(struct live_task *) ready; /* their `cause` is set; the caller takes them away */
};

/* The tasks of each block's first instance do not count: they take no more room than the graph. */
enum { MOST_OPEN_TASKS = 8000000, MOST_OPEN_INSTANCES = 2000000 };

/* Makes ready the tasks that wait for nothing. */
void instances_start(struct instances *instances, const struct program *program, struct arena *arena);

/* Makes ready the tasks that waited only for `slot`, which must not be used again. */
void instances_end_task(struct instances *instances, struct live_task *live, int cause);

bool instances_has_ended(const struct instances *instances, int task, int instance);

/* The instance of `before` that this instance of `after` waits for, or NONE. Not for LAG_ALL. */
static inline int awaited_instance(const struct task_graph *graph, const struct dependency *wait,
                                   int instance)
{
    const int awaited = instance - wait->lag;
    return awaited == 0 || (awaited > 0 && awaited < task_repeats(graph, wait->before)) ? awaited : NONE;
}
