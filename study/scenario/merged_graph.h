/* A scenario is replayed as one task graph. Each job is first lowered to a graph of its own, and those are
 * then merged, with delays for the offsets and transfers for the background flows. */
#pragma once

#include "study/scenario/lowered_jobs.h"

/* The block of the tasks that the merge adds. It does not repeat. */
enum { SCENARIO_BLOCK = 0 };

/* The tasks whose ends are the release, the start and the end of one run of a job. */
struct run_marks {
    int release, start, end;
};

typedef LIST(struct run_marks) run_mark_list;

struct merged_graph {
    const struct scenario *scenario;
    struct task_graph *graph; /* a task's origin is its job; NONE for the last task, which ends the replay */
    run_mark_list *marks;     /* by job */
    struct timeline timeline;
    double *ends_s; /* by task: when its last instance ended, or NAN */
};

struct merge_options {
    int trial; /* 0: the offsets as written; any other shifts them, and seeds the bursts afresh */
    bool is_named;
    bool without_contention;
    bool keep_flows;
};

/* Merges the jobs and replays the graph. A job that others starve for good is an ERROR_NO_ANSWER. */
bool merged_graph_replay(const struct lowered_jobs *lowered, struct merge_options options,
                         struct merged_graph *merged, struct arena *arena, struct error *error);

/* A job's times are those of its runs that ended, of which there is at least one. */
struct job_figures merged_graph_job(const struct merged_graph *merged, int job);

/* Fills in who delayed each job, and where. `figures` is by job. The replay must have kept its flows. */
void merged_graph_blame(const struct scenario *scenario, const struct merged_graph *merged,
                        struct job_figures *figures, struct arena *arena);
