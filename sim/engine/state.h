/* The dispatcher's state, which dispatcher.c, collectives.c and deadlock.c share. Back ends do not see it. */
#pragma once

#include "sim/base/heap.h"
#include "sim/engine/dispatcher.h"
#include "sim/engine/instances.h"
#include "sim/engine/locks.h"
#include "sim/engine/usage.h"

struct activity_queue {
    struct activity *first, *last;
};

/* An accelerator's ready tasks of one priority. */
struct ready_line {
    entry_heap tasks; /* by the time they became ready, and then in graph order */
    int priority;
    struct ready_line *lower; /* the line of the next lower priority, or NULL */
};

struct accelerator_state {
    struct ready_line *ready; /* that of the highest priority that it has met, or NULL */
    int last_run;
    bool busy;
    bool touched; /* it is on the list of accelerators to look at before the instant ends */
};

struct order_cursor {
    entry_heap held; /* tasks that are ready ahead of their turn, ordered by turn */
    int turn, left_in_turn;
};

struct dispatcher {
    const struct program *program;
    struct arena *arena;
    double now_s;
    double instant_s; /* when the present instant began */
    struct instances instances;
    struct usage usage;
    struct accelerator_state *accelerators;
    struct order_cursor *cursors;
    struct locks locks;
    int_list touched;
    entry_heap zero_time; /* compute tasks that take no time and were first in line, in graph order */
    struct activity_queue to_start, ended;
    struct activity *spare_activities;
    struct collective_state **spare_collectives; /* a free list for each script */
    struct run *runs;                            /* NULL unless they are kept */
    int run_count;
    LIST(struct flow_record) flows; /* empty unless they are kept */
    int64_t ended_bytes;
    double latency_s;
    bool is_cut_off;  /* the last task has ended, under ends_with_last_task; or the replay has paused */
    int until_pause;  /* the fewest instances that a task of the program's `pauses_before` has left */
    int sharing_runs; /* counts the runs under way that have shared a channel with another */
};

/* Queues a copy of `activity` for the back end, or ends it within this instant if it takes no time. */
void dispatcher_launch(struct dispatcher *dispatcher, struct activity activity);

/* Start a collective, and continue it after one of its activities. Both return whether it is over. */
bool collective_start(struct dispatcher *dispatcher, struct live_task *live);
bool collective_continue(struct dispatcher *dispatcher, const struct activity *ended);

/* Says who waits for what, when tasks are left and none can start. */
void deadlock_describe(const struct dispatcher *dispatcher, struct error *error);
