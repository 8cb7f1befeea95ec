/* A scenario's tenants, joined into one task graph and replayed together. */
#pragma once

#include "study/scenario/scenario.h"

/* What stays the same from one replay of a scenario to the next. */
struct cast {
    const struct scenario *scenario;
    struct replay_options options;    /* for a job alone */
    const struct task_graph **graphs; /* by job: one run */
    double *alone_s;                  /* by job */
    int *designs;                     /* by accelerator */
    struct memory_use *memory;        /* by accelerator */
};

/* Lowers, checks and times each job alone, and refuses jobs that disagree on a design or do not fit together.
 * A job without a mapping is left without a graph. */
bool cast_create(const struct scenario *scenario, struct replay_options options, struct cast *cast,
                 struct arena *arena, struct error *error);

/* The first job that has neither a mapping nor tasks, from `first` on; or NONE. */
int unmapped_job(const struct scenario *scenario, int first);
bool refuse_unmapped(const struct scenario *scenario, int job, struct error *error);

struct ensemble {
    struct task_graph *graph; /* a task's origin is its tenant; NONE for the last, which ends the replay */
    int_list *marks;          /* by job: the task at which it starts, and then the last of each run */
    struct timeline timeline;
    double *ends_s; /* by task: when its last instance ended, or NAN */
};

struct ensemble_options {
    int trial; /* 0: the offsets as written; others shift them, and seed bursts afresh */
    bool is_named;
    bool without_contention;
    bool keep_flows;
};

bool ensemble_replay(const struct cast *cast, struct ensemble_options options, struct ensemble *ensemble,
                     struct arena *arena, struct error *error);

/* The mean over its runs that ended, of which there is at least one. */
struct job_figures ensemble_job(const struct ensemble *ensemble, int job);

/* Fills in who delayed the job where. The ensemble has its flows. */
void ensemble_blame(const struct cast *cast, const struct ensemble *ensemble, int job,
                    struct job_figures *figures, struct arena *arena);
