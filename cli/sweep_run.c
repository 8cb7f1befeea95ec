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
    struct progress_line progress_line;
    const volatile sig_atomic_t *stop;
    bool failed;
    struct arena *arena;
    struct error *error;
};

static bool run_point(void *context, int job, struct message *message, struct arena *arena,
                      struct error *error)
{
    const struct sweeping *sweeping = context;
    const int index = sweeping->to_do.items[job];
    struct sweep_point point;
    if (!sweep_measure(&sweeping->problem, sweeping->sweep, index, &point, arena, error))
        return false;
    const char *line = sweep_line(&point, index, arena);
    *message = (struct message){line, (int64_t)strlen(line) + 1};
    return true;
}

static bool keep_point(void *context, int job, const struct worker_result *result, struct error *error)
{
    (void)error;
    struct sweeping *sweeping = context;
    if (result->error) {
        *sweeping->error = *result->error;
        error_add_subject(sweeping->error, (struct place){0}, "at point %d", sweeping->to_do.items[job]);
        return false;
    }
    if (!sweep_take_line(sweeping->sweep, sweeping->shard, result->message.bytes, sweeping->arena))
        return FAIL(sweeping->error, ERROR_SYSTEM, "point %d has no finite latency; please report this",
                    sweeping->to_do.items[job]);
    sweeping->done_count++;
    return sweep_file_append(sweeping->file, result->message.bytes, sweeping->error);
}

static void show_progress(void *context, const struct progress *state)
{
    (void)state;
    struct sweeping *sweeping = context;
    const int done = sweeping->done_count;
    const int total = sweeping->to_do.count;
    const int64_t spent_s = time(NULL) - sweeping->started;
    const int64_t left_s = spent_s * (total - done) / max_int64(done, 1);
    if (done == 0 || spent_s < 2) /* too early to say */
        progress_show(&sweeping->progress_line, "Sweeping: %d of %d points", done, total);
    else
        progress_show(&sweeping->progress_line, "Sweeping: %d of %d points, about %d:%02d left", done, total,
                      (int)(left_s / 60), (int)(left_s % 60));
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
        .progress_line = progress_start(),
        .stop = interrupt_catch(),
        .arena = arena,
        .error = error,
    };
    const int workers = request->problem.search.worker_count;
    sweeping.problem.search.worker_count = (int)max_int64(1, workers / max_int64(1, sweeping.to_do.count));
    const struct worker_batch batch = {sweeping.to_do.count,
                                       workers,
                                       &sweeping,
                                       run_point,
                                       keep_point,
                                       {sweeping.stop, show_progress, &sweeping},
                                       "Sweeping"};
    const bool ran = workers_run(&batch, arena, error) != NULL;
    progress_end(&sweeping.progress_line);
    return ran && !sweeping.failed;
}
