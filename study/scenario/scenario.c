/* Replays a scenario: each job alone, then all together, then without contention, and on request with other
 * offsets. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "sim/io/quantity.h"
#include "study/scenario/merged_graph.h"

static bool run_trial(void *context, int item, struct message *message, struct arena *arena,
                      struct error *error)
{
    const struct lowered_jobs *lowered = context;
    struct merged_graph merged;
    if (!merged_graph_replay(lowered, (struct merge_options){item + 1}, &merged, arena, error))
        return false;
    const int job_count = lowered->scenario->job_count;
    struct job_figures *figures = NEW_ARRAY(arena, struct job_figures, job_count);
    for (int job = 0; job < job_count; job++)
        figures[job] = merged_graph_job(&merged, job);
    *message = (struct message){figures, job_count * (int64_t)sizeof *figures};
    return true;
}

/* Adds one of `count` replays to a job's figures over them all. */
static void add_trial(struct job_figures *all, const struct job_figures *trial, int count)
{
    all->mean_response_s = (all->mean_response_s * all->runs + trial->mean_response_s * trial->runs) /
                           ((double)all->runs + trial->runs);
    all->worst_response_s = fmax(all->worst_response_s, trial->worst_response_s);
    all->runs = (int)min_int64(INT_MAX, (int64_t)all->runs + trial->runs);
    all->missed = (int)min_int64(INT_MAX, (int64_t)all->missed + trial->missed);
    all->rate_per_s += trial->rate_per_s / count;
}

/* Trial 0, with the offsets as written, has been replayed already. */
static bool try_offsets(struct lowered_jobs *lowered, struct scenario_run *run, int worker_count,
                        struct arena *arena, struct error *error)
{
    const struct worker_batch batch = {run->offset_count - 1, worker_count, lowered, run_trial};
    const struct worker_result *results = workers_run(&batch, arena, error);
    run->over_offsets = NEW_ARRAY(arena, struct job_figures, lowered->scenario->job_count);
    for (int job = 0; results && job < lowered->scenario->job_count; job++) {
        struct job_figures *figures = &run->jobs[job];
        for (int trial = 0; trial < run->offset_count; trial++) {
            const struct job_figures *jobs = trial == 0 ? run->jobs : results[trial - 1].message.bytes;
            figures->mean_s += jobs[job].latency_s;
            figures->worst_s = fmax(figures->worst_s, jobs[job].latency_s);
            add_trial(&run->over_offsets[job], &jobs[job], run->offset_count);
        }
        figures->mean_s /= run->offset_count;
    }
    return results != NULL;
}

int scenario_unmapped_job(const struct scenario *scenario, int first)
{
    for (int job = first; job < scenario->job_count; job++)
        if (!scenario->jobs.items[job].mapping && !scenario->jobs.items[job].graph)
            return job;
    return NONE;
}

bool scenario_check_mapped(const struct scenario *scenario, struct error *error)
{
    const int job = scenario_unmapped_job(scenario, 0);
    return job == NONE || FAIL_AT(error, scenario->jobs.items[job].place,
                                  "job \"%s\" has no mapping; give it one, or let a search with " OPTION(
                                      "scenario") " find it",
                                  scenario->jobs.items[job].name);
}

static bool time_without_contention(const struct lowered_jobs *lowered, double *latency_s,
                                    struct error *error)
{
    struct arena scratch = {0};
    struct merged_graph merged = {0};
    const bool ran = merged_graph_replay(lowered, (struct merge_options){.without_contention = true}, &merged,
                                         &scratch, error);
    *latency_s = merged.timeline.latency_s;
    arena_free(&scratch);
    return ran;
}

bool scenario_simulate(const struct request *request, struct result *result, struct arena *arena,
                       struct error *error)
{
    const struct scenario *scenario = result->problem->scenario;
    struct lowered_jobs *lowered = NEW(arena, struct lowered_jobs);
    struct merged_graph *merged = NEW(arena, struct merged_graph);
    if (!jobs_lower(scenario, result->replay, request->is_brief, lowered, arena, error) ||
        !merged_graph_replay(lowered, (struct merge_options){.is_named = true, .keep_flows = true}, merged,
                             arena, error) ||
        (!request->is_brief && !time_without_contention(lowered, &merged->timeline.alone_s, error)))
        return false;
    metrics_add_replay(&result->metrics, scenario->platform, lowered->designs, lowered->memory, merged->graph,
                       &merged->timeline);

    struct scenario_run *run = NEW(arena, struct scenario_run);
    *run = (struct scenario_run){NEW_ARRAY(arena, struct job_figures, scenario->job_count),
                                 (int)request->offset_count, lowered};
    for (int job = 0; job < scenario->job_count; job++) {
        run->jobs[job] = merged_graph_job(merged, job);
        run->jobs[job].alone_s = request->is_brief ? NAN : lowered->alone_s[job];
    }
    merged_graph_blame(scenario, merged, run->jobs, arena);
    result->scenario = run;
    result->graph = merged->graph;
    result->timeline = &merged->timeline;
    result->replay.slowdowns = scenario->slowdowns;
    result->replay.ends_with_last_task = true;
    result->designs = lowered->designs;
    result->memory = lowered->memory;
    return run->offset_count == 0 || try_offsets(lowered, run, (int)request->worker_count, arena, error);
}
