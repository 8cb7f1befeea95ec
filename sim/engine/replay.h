/* Replays a task graph on a platform. A replay that needs SimGrid ends in a process of its own, so its result
 * does not depend on what ran before it. */
#pragma once

#include "sim/engine/slowdown.h"
#include "sim/tasks/graph.h"

/* How collectives are replayed. */
enum detail {
    DETAIL_AUTO,   /* by steps up to 100,000 messages in all, folded beyond */
    DETAIL_STEPS,  /* message by message */
    DETAIL_FOLDED, /* consecutive steps over the same edges as one flow an edge */
};

extern const char *const detail_names[]; /* by enum detail; ends with NULL */

struct replay_options {
    enum detail detail;
    bool without_contention; /* times every flow as if it were alone; needs no SimGrid */
    bool keep_runs;
    /* With keep_runs: NULL, or by task, whether its runs are needed. Some others are kept too, as causes. */
    const bool *needed_tasks;
    bool keep_flows;
    slowdown_list slowdowns;  /* in order of time */
    bool ends_with_last_task; /* stops when the graph's last task, which runs once, ends */
    bool is_plain;            /* takes no shortcut: replays every task, and every flow on SimGrid */
    bool also_alone;          /* fills in `alone_s`, more cheaply than a second replay would */
};

enum { MOST_KEPT_RUNS = 20000000 };

/* A run is one instance of one task. */
struct run {
    int task, instance;
    double ready_s, start_s, end_s;
    /* The run whose end let this one start: its last dependency, or the task that held its accelerator.
     * NONE for a run that waited for nothing. From the last run, causes lead along the critical path. */
    int cause;
};

/* The record of one flow: a transfer after its latency, or a message of a collective. */
struct flow_record {
    int task;
    const struct route *route;
    int64_t bytes;
    double start_s, end_s;
};

/* How an accelerator spent its time. The three parts add up to the latency. */
struct accelerator_time {
    double compute_s;
    double waiting_s; /* not computing, while a transfer to it or a collective with it is under way */
    double idle_s;
};

struct channel_use {
    int64_t bytes;
    double busy_s; /* the time with at least one flow on it */
};

/* The shortcuts that a replay took. None of them changes its result. */
struct shortcuts {
    int64_t lone_flows;     /* flows that met no other, and were timed without SimGrid */
    int64_t merged_runs;    /* runs that were saved by merging chains of tasks */
    int64_t repeated_flows; /* contended flows whose ends SimGrid had given in an earlier busy period */
    bool used_symmetry;
    bool was_split; /* fewer symmetry classes served until the tasks that end a step */
    bool needed_simgrid;
    bool updated_whole; /* SimGrid solved for all flows at each change, without the links that others cover */
};

struct timeline {
    double latency_s;
    int64_t traffic_bytes; /* payload, counted once for each transfer or message */
    enum detail detail;    /* the one used, never DETAIL_AUTO */
    bool is_plain;         /* copied from the options */
    struct shortcuts shortcuts;
    const struct accelerator_time *accelerators;
    const struct channel_use *channels;
    /* The first of each accelerator's and each channel's symmetry class. NULL if no symmetry was used. */
    const int *accelerator_representatives, *channel_representatives;
    const struct run *runs; /* if kept: in the order in which they ended */
    int run_count;
    bool was_cut_short;              /* by `ends_with_last_task`, so some tasks may not have run */
    const struct flow_record *flows; /* if kept; one cut off by the end has no bytes */
    int flow_count;
    double alone_s; /* the latency without contention; NaN unless it was asked for */
};

/* Replays the graph. A deadlock is an ERROR_NO_ANSWER that says who waits for what. */
bool replay(const struct task_graph *graph, const struct platform *platform,
            const struct replay_options *options, struct timeline *timeline, struct arena *arena,
            struct error *error);

/* Returns the version of the SimGrid library in use, such as "3.32.0". */
const char *replay_simgrid_version(struct arena *arena);
