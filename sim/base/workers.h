/* Work in child processes. SimGrid runs one simulation a process, so parallel work is forked, not threaded.
 * A child ignores Ctrl-C, dies with its parent, and is reported, never waited on, if something kills it. */
#pragma once

#include "sim/base/arena.h"

/* What a job hands back. It crosses a pipe, so it holds no pointers. */
struct parcel {
    const void *bytes;
    int64_t size;
};

struct job_result {
    bool done;                 /* false if the batch was stopped before this job ended */
    struct parcel parcel;      /* aligned for any type */
    const struct error *error; /* NULL unless the job failed */
};

struct job_batch {
    int job_count;
    int worker_count;
    void *context;
    /* Runs in a child, which may run many jobs one after another; `arena` is cleared between them. */
    bool (*run)(void *context, int job, struct parcel *parcel, struct arena *arena, struct error *error);
    /* Optional. Runs in the parent as each job ends, in any order. Returning false stops the batch. */
    bool (*finished)(void *context, int job, const struct job_result *result);
    /* Optional. Asked in the parent after a signal and between jobs. Returning true stops the batch. */
    bool (*should_stop)(void *context);
};

/* Returns one result a job, in job order whatever the number of workers. Stopping kills the jobs under way.
 * A job whose worker was killed is tried once more; NULL, with `error`, if that fails too or none can start.
 */
const struct job_result *workers_run(const struct job_batch *batch, struct arena *arena, struct error *error);

/* The number of processors that this process may use. */
int workers_available(void);
