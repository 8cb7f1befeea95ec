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
    bool without_contention; /* every flow as if alone on its route; needs no SimGrid and no process */
    bool keep_runs;
    bool keeps_one_of_each_class; /* then the first of each class of twins may stand for all, in runs and as a
                                   * cause
                                   */
    bool keep_flows;
    slowdown_list slowdowns;  /* in order of time */
    bool ends_with_last_task; /* the graph's, which runs once; what is under way then is left out */
    bool is_plain;            /* no shortcut: every task is replayed, and every flow on SimGrid */
    bool also_alone;          /* fills in `alone_s`, for less than a second replay costs */
};

/* One instance of one task. */
struct run {
    int task, instance;
    double ready_s, start_s, end_s;
    /* The run whose end let this one start: its last dependency, or the task that held its accelerator.
     * NONE for a run that waited for nothing. From the last run, causes lead along the critical path. */
    int cause;
};

/* Bytes on their way: a transfer after its latency, or a message of a collective. */
struct flow_record {
    int task;
    const struct route *route;
    int64_t bytes;
    double start_s, end_s;
};

/* The three add up to the latency. */
struct accelerator_time {
    double compute_s;
    double waiting_s; /* not computing, while a transfer to it or a collective with it is under way */
    double idle_s;
};

struct channel_use {
    int64_t bytes;
    double busy_s; /* with at least one flow on it */
};

/* What a replay was spared. */
struct shortcuts {
    int64_t lone_flows;  /* that met no other, and were timed in closed form */
    int64_t merged_runs; /* that chains absorbed */
    bool used_symmetry;
    bool needed_simgrid;
};

struct timeline {
    double latency_s;
    int64_t traffic_bytes; /* payload, once a transfer or message */
    enum detail detail;    /* the one used, never DETAIL_AUTO */
    bool is_plain;         /* as asked for */
    struct shortcuts shortcuts;
    const struct accelerator_time *accelerators;
    const struct channel_use *channels;
    const struct run *runs; /* if kept: in the order in which they ended */
    int run_count;
    const struct flow_record *flows; /* likewise; those cut off by the end have no bytes */
    int flow_count;
    double alone_s; /* the latency without contention; NaN unless it was asked for */
};

/* A deadlock is an ERROR_NO_ANSWER that says who waits for what. */
bool replay(const struct task_graph *graph, const struct platform *platform,
            const struct replay_options *options, struct timeline *timeline, struct arena *arena,
            struct error *error);

/* Of the SimGrid that is linked, as "3.32.0". */
const char *replay_simgrid_version(struct arena *arena);
