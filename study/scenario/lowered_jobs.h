/* The jobs of a scenario, each as a task graph of its own. */
#pragma once

#include "study/scenario/scenario.h"

/* What stays the same from one replay of a scenario to the next. */
struct lowered_jobs {
    const struct scenario *scenario;
    struct replay_options options;    /* for a job alone */
    const struct task_graph **graphs; /* by job: one run of it */
    double *alone_s;                  /* by job */
    int *designs;                     /* by accelerator; NONE where no mapping chose one; or UNBUILT */
    bool *is_used;                    /* by accelerator: by some mapping */
    int64_t *needed_bytes;            /* by accelerator: the jobs' peaks together, were nothing prefetched */
    struct memory_use *memory;        /* by node: the jobs' peaks together */
};

/* Lowers, checks and times each job alone, and refuses jobs that disagree on a design or do not fit together.
 * A job without a mapping is left without a graph. If `is_brief`, the times alone are 0 unless the merge
 * needs them. */
bool jobs_lower(const struct scenario *scenario, struct replay_options options, bool is_brief,
                struct lowered_jobs *lowered, struct arena *arena, struct error *error);

/* The shares of the time for which the jobs keep each link and each accelerator busy, summed over the jobs.
 */
struct occupancy {
    double *links, *accelerators;
};

/* Replays alone each job that has a graph. Its shares are of its latency, or of its period if that is longer.
 */
bool jobs_measure_occupancy(const struct lowered_jobs *lowered, struct occupancy *busy, struct arena *arena,
                            struct error *error);
