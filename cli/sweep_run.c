/* Each point is one job of a batch of workers. A job answers with the point's line of the results file, and
 * the report is made from those lines, whether they are fresh or were read back. */
#include "cli/sweep_run.h"

#include <string.h>
#include <time.h>

#include "cli/interrupt.h"
#include "cli/progress.h"
#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "study/report/views/sweep_line.h"

struct sweeping {
    struct sweep_problem problem; /* with a point's share of the workers */
    struct sweep *sweep;
    struct sweep_shard shard;
    const struct sweep_file *file;
    int_list to_do;
    int done_count; /* of those */
    time_t started;
    struct progress progress;
    const volatile sig_atomic_t *stop;
    bool failed;
    struct arena *arena;
    struct error *error;
};

static bool run_point(void *context, int job, struct parcel *parcel, struct arena *arena, struct error *error)
{
    const struct sweeping *sweeping = context;
    const int index = sweeping->to_do.items[job];
    struct sweep_point point;
    if (!sweep_measure(&sweeping->problem, sweeping->sweep, index, &point, arena, error))
        return false;
    const char *line = sweep_line(&point, index, arena);
    *parcel = (struct parcel){line, (int64_t)strlen(line) + 1};
    return true;
}

static bool keep_point(struct sweeping *sweeping, int job, const struct job_result *result)
{
    if (result->error) {
        *sweeping->error = *result->error;
        error_prepend(sweeping->error, "at point %d: ", sweeping->to_do.items[job]);
        return false;
    }
    if (!sweep_take_line(sweeping->sweep, sweeping->shard, result->parcel.bytes, sweeping->arena))
        return FAIL(sweeping->error, ERROR_SYSTEM, "point %d has no finite latency; please report this",
                    sweeping->to_do.items[job]);
    sweeping->done_count++;
    return sweep_file_append(sweeping->file, result->parcel.bytes, sweeping->error);
}

/* The signal that stops a sweep may reach its replays too; that they fail then is no fault. */
static bool note_finished(void *context, int job, const struct job_result *result)
{
    struct sweeping *sweeping = context;
    sweeping->failed = !(result->error && *sweeping->stop) && !keep_point(sweeping, job, result);
    return !sweeping->failed;
}

static bool show_progress(void *context)
{
    struct sweeping *sweeping = context;
    const int done = sweeping->done_count;
    const int total = sweeping->to_do.count;
    const int64_t spent_s = time(NULL) - sweeping->started;
    const int64_t left_s = spent_s * (total - done) / max_int64(done, 1);
    if (done == 0 || spent_s < 2) /* too early to say */
        progress_show(&sweeping->progress, "Sweeping: %d of %d points", done, total);
    else
        progress_show(&sweeping->progress, "Sweeping: %d of %d points, about %d:%02d left", done, total,
                      (int)(left_s / 60), (int)(left_s % 60));
    return *sweeping->stop;
}

bool sweep_run(struct sweep_request *request, const struct sweep_file *file, struct arena *arena,
               struct error *error)
{
    struct sweeping sweeping = {
        .problem = request->problem,
        .sweep = &request->sweep,
        .shard = request->shard,
        .file = file,
        .to_do = sweep_points_to_do(&request->sweep, request->shard, arena),
        .started = time(NULL),
        .progress = progress_start(),
        .stop = interrupt_catch(),
        .arena = arena,
        .error = error,
    };
    const int workers = request->problem.search.worker_count;
    sweeping.problem.search.worker_count = (int)max_int64(1, workers / max_int64(1, sweeping.to_do.count));
    const struct job_batch batch = {sweeping.to_do.count, workers,      &sweeping, run_point,
                                    note_finished,        show_progress};
    const bool ran = workers_run(&batch, arena, error) != NULL;
    progress_end(&sweeping.progress);
    return ran && !sweeping.failed;
}
