/* Replays a scenario: each job alone, then all together, then without contention, and on request with other
 * offsets. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "sim/io/quantity.h"
#include "study/scenario/merged_graph.h"

static bool claim_designs(struct lowered_jobs *lowered, int job, int *claimants, struct error *error)
{
    const struct scenario *scenario = lowered->scenario;
    const struct job *own = &scenario->jobs.items[job];
    EACH (set, own->mapping->sets) {
        EACH (accelerator, *set) {
            const int claimed = lowered->designs[*accelerator];
            if (claimed != NONE && claimed != own->mapping->designs[*accelerator])
                return FAIL_AT(error, own->place,
                               "job \"%s\" makes %s a \"%s\" and job \"%s\" a \"%s\"; give both the same "
                               "design, or other accelerators",
                               own->name, scenario->platform->nodes.items[*accelerator].name,
                               mapping_design(own->mapping, *accelerator)->name,
                               scenario->jobs.items[claimants[*accelerator]].name,
                               scenario->platform->designs.items[claimed].name);
            lowered->designs[*accelerator] = own->mapping->designs[*accelerator];
            claimants[*accelerator] = job;
        }
    }
    return true;
}

static void add_memory(struct memory_use *sum, const struct memory_use *use)
{
    sum->peak_bytes += use->peak_bytes;
    sum->weight_bytes += use->weight_bytes;
    sum->activation_bytes += use->activation_bytes;
    sum->buffer_bytes += use->buffer_bytes;
    sum->gradient_bytes += use->gradient_bytes;
    sum->optimizer_bytes += use->optimizer_bytes;
    sum->microbatches += use->microbatches;
}

/* `alone` has the evaluations of the earlier jobs, and takes this one's. */
static bool lower_job(struct lowered_jobs *lowered, int job, bool is_timed, struct evaluation *alone,
                      struct arena *arena, struct error *error)
{
    const struct platform *platform = lowered->scenario->platform;
    const struct job *jobs = lowered->scenario->jobs.items;
    const struct job *own = &jobs[job];
    const struct evaluation_options options = {
        EVALUATE_CHECK | EVALUATE_NAMES | (is_timed ? EVALUATE_REPLAY : 0), lowered->options};
    int first = 0;
    while (jobs[first].mapping != own->mapping || jobs[first].graph != own->graph)
        first++;
    if (first == job && !(own->graph ? !is_timed || replay(own->graph, platform, &options.replay,
                                                           &alone[job].timeline, arena, error)
                                     : mapping_evaluate(own->mapping, &options, &alone[job], arena, error))) {
        error_add_subject(error, own->place, "job \"%s\"", own->name);
        return false;
    }
    lowered->graphs[job] = own->graph ? own->graph : alone[first].lowered->graph;
    lowered->alone_s[job] = alone[first].timeline.latency_s;
    for (int a = 0; alone[first].memory && a < memory_use_count(platform); a++)
        add_memory(&lowered->memory[a], &alone[first].memory[a]);
    return true;
}

/* What goes on throughout is written out as far as the jobs' times alone suggest. */
static bool has_endless_work(const struct scenario *scenario)
{
    EACH (job, scenario->jobs)
        if (job->repeats == REPEAT_THROUGHOUT)
            return true;
    return false;
}

bool jobs_lower(const struct scenario *scenario, struct replay_options options, bool is_brief,
                struct lowered_jobs *lowered, struct arena *arena, struct error *error)
{
    const struct platform *platform = scenario->platform;
    *lowered = (struct lowered_jobs){scenario,
                                     options,
                                     NEW_ARRAY(arena, const struct task_graph *, scenario->job_count),
                                     NEW_ARRAY(arena, double, scenario->job_count),
                                     NEW_ARRAY(arena, int, platform->accelerator_count),
                                     NEW_ARRAY(arena, struct memory_use, memory_use_count(platform))};
    int *claimants = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list offered = platform->nodes.items[a].designs;
        lowered->designs[a] = offered.count == 1 ? offered.items[0] : NONE;
        lowered->memory[a].layer = NONE;
    }
    struct evaluation *alone = NEW_ARRAY(arena, struct evaluation, scenario->job_count);
    const bool is_timed = !is_brief || has_endless_work(scenario);
    for (int job = 0; job < scenario->job_count; job++) {
        const struct job *own = &scenario->jobs.items[job];
        if ((own->mapping && !claim_designs(lowered, job, claimants, error)) ||
            ((own->mapping || own->graph) && !lower_job(lowered, job, is_timed, alone, arena, error)))
            return false;
    }
    int fullest = 0;
    return memory_excess(platform, lowered->memory, &fullest) <= 0 ||
           FAIL(error, ERROR_NO_ANSWER,
                "%s runs out of memory: its jobs together need %s bytes, and it has %s; %s",
                platform->nodes.items[fullest].name, count_text(lowered->memory[fullest].peak_bytes).text,
                count_text(platform->nodes.items[fullest].memory_bytes).text,
                fullest < platform->accelerator_count ? "move one to other accelerators"
                                                      : "give it more capacity, or stream and spill less");
}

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

bool scenario_check_mapped(const struct scenario *scenario, int first, struct error *error)
{
    const int job = scenario_unmapped_job(scenario, first);
    return job == NONE || FAIL_AT(error, scenario->jobs.items[job].place,
                                  "job \"%s\" has no mapping; give it one, or let a search with " OPTION(
                                      "scenario") " find it for one job",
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
