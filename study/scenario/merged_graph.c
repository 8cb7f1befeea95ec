/* Builds the merged graph. Each run of a job is a copy of the job's graph between two marks, which are tasks
 * that take no time. A chain of delays releases the runs of a periodic job. An endless job or flow, which
 * goes on for as long as the others run, is written out up to a horizon, and the replay is cut off when the
 * others end. If an endless one ended before that, the horizon was too near, and the graph is built again
 * with a later one. */
#include "study/scenario/merged_graph.h"

#include <math.h>

#include "sim/base/random.h"
#include "sim/io/quantity.h"
#include "study/scenario/after.h"
#include "study/scenario/shifts.h"

enum { MOST_TASKS = 4000000, CHUNKS_A_JOB = 1000, MOST_CHUNKS_A_SPAN = 20000, SPANS_TO_STARVE = 32 };

struct merger {
    const struct lowered_jobs *lowered;
    struct merge_options options;
    struct task_graph *graph;
    double span_s; /* of the scenario, were each job alone */
    double horizon_s;
    int job;               /* the one being added */
    int_list awaited;      /* by the end of the replay */
    int_list endless_ends; /* the last task of each job that goes on throughout */
};

static const struct job *current_job(const struct merger *merger)
{
    return &merger->lowered->scenario->jobs.items[merger->job];
}

static int add_own(struct merger *merger, struct task task, const char *name, int before)
{
    task.origin = merger->job;
    task.name = merger->options.is_named
                    ? arena_printf(merger->graph->arena, "%s/%s", current_job(merger)->name, name)
                    : NULL;
    const int index = task_graph_add_task(merger->graph, &task);
    if (before != NONE)
        task_graph_depend(merger->graph, before, index, LAG_ALL);
    return index;
}

static const char *numbered(const struct merger *merger, int number, const char *name)
{
    return merger->options.is_named && number != NONE
               ? arena_printf(merger->graph->arena, "%d/%s", number, name)
               : name;
}

static void copy_orders(struct task_graph *graph, const struct task_graph *own, int first_block)
{
    EACH (order, own->orders) {
        struct order copy = {order->accelerators};
        EACH (turn, order->turns)
            PUSH(graph->arena, &copy.turns, (struct turn){first_block + turn->block, turn->instance});
        PUSH(graph->arena, &graph->orders, copy);
    }
}

/* Returns the mark at the run's end. `run` is NONE for a job's only one. */
static int add_run(struct merger *merger, const struct task_graph *own, int run, int start)
{
    struct task_graph *graph = merger->graph;
    const int first_block = graph->blocks.count;
    const int first = graph->tasks.count;
    EACH (block, own->blocks)
        task_graph_add_block(graph, block->name, block->repeats);
    copy_orders(graph, own, first_block);
    bool *is_held = NEW_ARRAY(graph->arena, bool, own->tasks.count);
    bool *is_awaited = NEW_ARRAY(graph->arena, bool, own->tasks.count);
    EACH (wait, own->dependencies) {
        const int surplus = task_repeats(own, wait->before) - task_repeats(own, wait->after);
        is_held[wait->after] |= wait->lag == LAG_ALL || (wait->lag == 0 && surplus >= 0);
        is_awaited[wait->before] |= wait->lag == LAG_ALL || (wait->lag == 0 && surplus <= 0);
    }
    for (int t = 0; t < own->tasks.count; t++) {
        struct task task = own->tasks.items[t];
        task.block += first_block;
        if (task.kind == TASK_COMPUTE)
            task.compute.priority = current_job(merger)->priority;
        add_own(merger, task,
                merger->options.is_named ? numbered(merger, run, task_label(own, t, graph->arena)) : NULL,
                is_held[t] ? NONE : start);
    }
    EACH (wait, own->dependencies)
        task_graph_depend(graph, first + wait->before, first + wait->after, wait->lag);
    const int end =
        add_own(merger, (struct task){TASK_JOIN, SCENARIO_BLOCK}, numbered(merger, run, "(end)"), NONE);
    for (int t = 0; t < own->tasks.count; t++)
        if (!is_awaited[t])
            task_graph_depend(graph, first + t, end, LAG_ALL);
    return end;
}

static double run_count(const struct merger *merger)
{
    const struct job *job = current_job(merger);
    return job->repeats == REPEAT_THROUGHOUT
               ? ceil(merger->horizon_s / fmax(job->period_s, merger->lowered->alone_s[merger->job])) + 1
               : job->repeats;
}

/* Adds the marks at which a run is released and starts. For a job that only runs back to back, both are the
 * end of the run before. For the first run, `last` has the job's offset in place of each mark. */
static struct run_marks add_start(struct merger *merger, int run, struct run_marks last, int offset)
{
    const struct job *job = current_job(merger);
    const struct task join = {TASK_JOIN, SCENARIO_BLOCK};
    if (job->period_s == 0 && job->after.count == 0)
        return (struct run_marks){last.end, last.end};
    const char *name = numbered(merger, run, "(release)");
    int release = offset;
    if (job->period_s == 0)
        release = add_own(merger, join, name, offset); /* link_run gives it more to wait for */
    else if (last.end != offset)
        release = add_own(merger, (struct task){TASK_DELAY, SCENARIO_BLOCK, .delay_s = job->period_s}, name,
                          last.release);
    const int start = add_own(merger, join, numbered(merger, run, "(start)"), release);
    task_graph_depend(merger->graph, last.end, start, 0);
    return (struct run_marks){release, start};
}

static void add_job(struct merger *merger, int offset, run_mark_list *marks)
{
    const struct task_graph *own = merger->lowered->graphs[merger->job];
    const bool is_endless = current_job(merger)->repeats == REPEAT_THROUGHOUT;
    const int runs = (int)run_count(merger);
    struct run_marks last = {offset, offset, offset};
    for (int run = 0; run < runs; run++) {
        const int number = runs > 1 ? run : NONE;
        last = add_start(merger, number, last, offset);
        last.end = add_run(merger, own, number, last.start);
        PUSH(merger->graph->arena, marks, last);
        if (is_endless ? run == 0 : run + 1 == runs)
            PUSH(merger->graph->arena, &merger->awaited, last.end);
    }
    if (is_endless)
        PUSH(merger->graph->arena, &merger->endless_ends, last.end);
}

/* Makes a run wait for the runs whose results it is the first to need. Without a period, it is released with
 * the last of those, or if there are none, when the run before it ends. */
static void link_run(const struct merged_graph *merged, int job, int run)
{
    const struct job *jobs = merged->scenario->jobs.items;
    const struct run_marks *own = &merged->marks[job].items[run];
    bool has_news = false;
    EACH (source, jobs[job].after) {
        const run_mark_list runs = merged->marks[*source];
        const int needed = after_needed_run(&jobs[job], run, &jobs[*source], runs.count);
        if (run > 0 && needed == after_needed_run(&jobs[job], run - 1, &jobs[*source], runs.count))
            continue;
        has_news = true;
        task_graph_depend(merged->graph, runs.items[needed].end, own->start, 0);
        if (jobs[job].period_s == 0)
            task_graph_depend(merged->graph, runs.items[needed].release, own->release, 0);
    }
    if (!has_news && jobs[job].period_s == 0)
        task_graph_depend(merged->graph, own[-1].end, own->release, 0);
}

static void link_jobs(const struct merged_graph *merged)
{
    for (int job = 0; job < merged->scenario->job_count; job++)
        for (int run = 0; merged->scenario->jobs.items[job].after.count > 0 && run < merged->marks[job].count;
             run++)
            link_run(merged, job, run);
}

/* How long one chunk of a steady background flow lasts. It is measured against the jobs without their
 * offsets: otherwise a job that starts late would meet all of a long chunk or none of it. */
static double chunk_s(const struct merger *merger)
{
    const struct lowered_jobs *lowered = merger->lowered;
    double longest_s = 0;
    for (int job = 0; job < lowered->scenario->job_count; job++)
        longest_s =
            fmax(longest_s, lowered->alone_s[job] * fmax(1, lowered->scenario->jobs.items[job].repeats));
    return fmax(longest_s / CHUNKS_A_JOB, merger->span_s / MOST_CHUNKS_A_SPAN);
}

/* A steady background flow sends one chunk at each tick of a clock. */
struct ticks {
    double count, tick_s, chunk_bytes;
};

static struct ticks ticks_of(const struct merger *merger)
{
    const struct background *flow = &current_job(merger)->flow;
    const double most_per_s =
        platform_route(merger->lowered->scenario->platform, flow->from, flow->to)->bytes_per_s;
    const double bytes_per_s = flow->bytes_per_s > 0 ? fmin(flow->bytes_per_s, most_per_s) : most_per_s;
    const double bytes = fmin(ceil(bytes_per_s * chunk_s(merger)), (double)MOST_TASK_BYTES);
    return (struct ticks){ceil(merger->horizon_s * bytes_per_s / bytes) + 1, bytes / bytes_per_s, bytes};
}

/* A flow that falls behind its clock sends without a break, and so takes its fair share. */
static void add_steady_flow(struct merger *merger, int start)
{
    const struct background *flow = &current_job(merger)->flow;
    const struct ticks ticks = ticks_of(merger);
    const int block = task_graph_add_block(merger->graph, current_job(merger)->name, (int)ticks.count);
    const int tick =
        add_own(merger, (struct task){TASK_DELAY, block, .delay_s = ticks.tick_s}, "tick", start);
    const int chunk =
        add_own(merger,
                (struct task){TASK_TRANSFER, block,
                              .transfer = {flow->from, flow->to, (int64_t)ticks.chunk_bytes, true}},
                "chunk", start);
    task_graph_depend(merger->graph, tick, tick, 1);
    task_graph_depend(merger->graph, chunk, chunk, 1);
    if (flow->bytes_per_s > 0)
        task_graph_depend(merger->graph, tick, chunk, 1);
    PUSH(merger->graph->arena, &merger->endless_ends, chunk);
}

static double mean_gap_s(const struct background *flow)
{
    return (double)flow->burst_bytes / flow->bytes_per_s;
}

/* Bursts come as a Poisson process, and queue behind one another. */
static void add_bursts(struct merger *merger, int start)
{
    const struct background *flow = &current_job(merger)->flow;
    struct random random = random_seeded((uint64_t)flow->seed + ((uint64_t)merger->options.trial << 32U));
    int burst = NONE;
    int number = 0;
    for (double time_s = 0; time_s <= merger->horizon_s; number++) {
        const double gap_s = -log1p(-random_unit(&random)) * mean_gap_s(flow);
        time_s += gap_s;
        start = add_own(merger, (struct task){TASK_DELAY, SCENARIO_BLOCK, .delay_s = gap_s},
                        numbered(merger, number, "gap"), start);
        burst = add_own(merger,
                        (struct task){TASK_TRANSFER, SCENARIO_BLOCK,
                                      .transfer = {flow->from, flow->to, flow->burst_bytes, true}},
                        numbered(merger, number, "burst"), burst);
        task_graph_depend(merger->graph, start, burst, 0);
    }
    PUSH(merger->graph->arena, &merger->endless_ends, burst);
}

/* Refuses a graph that would be too large, before it is built. A steady flow's ticks are repeats of one
 * block, so they count only for that flow. `task_count` is set to about the graph's size. */
static bool check_size(struct merger merger, int *task_count, struct error *error)
{
    const struct lowered_jobs *lowered = merger.lowered;
    double written = 0;
    for (merger.job = 0; merger.job < lowered->scenario->jobs.count; merger.job++) {
        const struct job *job = current_job(&merger);
        double ticks = 0;
        if (!job->is_background && job->repeats == REPEAT_THROUGHOUT && job->period_s == 0 &&
            lowered->alone_s[merger.job] == 0)
            return FAIL_AT(
                error, job->place,
                "job \"%s\" takes no time, so it cannot repeat throughout; give it work, or a count",
                job->name);
        if (!job->is_background)
            written +=
                run_count(&merger) * (lowered->graphs[merger.job]->tasks.count +
                                      (job->period_s > 0 || job->after.count > 0 ? 3 + job->after.count : 1));
        else if (job->flow.burst_bytes > 0)
            written += 2 * merger.horizon_s / mean_gap_s(&job->flow);
        else
            ticks = ticks_of(&merger).count;
        if (!(written + ticks <= MOST_TASKS))
            return FAIL_AT(error, job->place,
                           "\"%s\" would take the scenario past %s tasks; repeat it less, or make each run "
                           "or burst longer",
                           job->name, count_text(MOST_TASKS).text);
    }
    *task_count = (int)written + 3 * lowered->scenario->jobs.count + 1;
    return true;
}

static void merge(struct merger *merger, int task_count, struct merged_graph *merged, struct arena *arena)
{
    const struct scenario *scenario = merger->lowered->scenario;
    merger->graph = task_graph_create(arena);
    RESERVE(arena, &merger->graph->tasks, task_count);
    task_graph_add_block(merger->graph, "scenario", 1);
    merger->awaited = merger->endless_ends = (int_list){0};
    *merged =
        (struct merged_graph){scenario, merger->graph, NEW_ARRAY(arena, run_mark_list, scenario->job_count)};
    const double *shifts_s = shifts_of_trial(merger->lowered, merger->options.trial, arena);
    for (merger->job = 0; merger->job < scenario->jobs.count; merger->job++) {
        const struct job *job = current_job(merger);
        const double offset_s = job->offset_s + shifts_s[merger->job];
        const int start =
            add_own(merger, (struct task){TASK_DELAY, SCENARIO_BLOCK, .delay_s = offset_s}, "(offset)", NONE);
        if (!job->is_background)
            add_job(merger, start, &merged->marks[merger->job]);
        else if (job->flow.burst_bytes > 0)
            add_bursts(merger, start);
        else
            add_steady_flow(merger, start);
    }
    link_jobs(merged);
    const int last =
        task_graph_add_task(merger->graph, &(struct task){TASK_JOIN, SCENARIO_BLOCK, "(end)", NONE});
    EACH (mark, merger->awaited)
        task_graph_depend(merger->graph, *mark, last, 0);
}

static void date_tasks(struct merged_graph *merged, struct arena *arena)
{
    const struct task_graph *graph = merged->graph;
    merged->ends_s = NEW_ARRAY(arena, double, graph->tasks.count);
    for (int t = 0; t < graph->tasks.count; t++)
        merged->ends_s[t] = NAN;
    for (const struct run *run = merged->timeline.runs;
         run < merged->timeline.runs + merged->timeline.run_count; run++)
        if (run->instance + 1 == task_repeats(graph, run->task))
            merged->ends_s[run->task] = run->end_s;
}

static double span_of(const struct lowered_jobs *lowered)
{
    double span_s = 1e-9;
    for (int job = 0; job < lowered->scenario->job_count; job++) {
        const struct job *each = &lowered->scenario->jobs.items[job];
        const double runs = fmax(1, each->repeats);
        const double idle_s = fmax(0, each->period_s - lowered->alone_s[job]) * (runs - 1);
        span_s = fmax(span_s, each->offset_s + lowered->alone_s[job] * runs + idle_s);
    }
    return span_s;
}

/* Fails if the scenario ended only because an endless job ran out, at `dry_s`: for most of that time, it had
 * kept an accelerator from a task of lower priority that the end waits for. */
static bool check_not_starved(const struct merged_graph *merged, double dry_s, struct error *error)
{
    const struct job *jobs = merged->scenario->jobs.items;
    const struct task *tasks = merged->graph->tasks.items;
    const struct run *runs = merged->timeline.runs;
    for (const struct run *run = runs; run < runs + merged->timeline.run_count; run++) {
        const struct task *task = &tasks[run->task];
        if (task->kind != TASK_COMPUTE || run->cause == NONE || run->ready_s > dry_s / 2 ||
            run->start_s < dry_s)
            continue;
        const struct job *own = &jobs[task->origin];
        const struct job *holder = &jobs[tasks[runs[run->cause].task].origin];
        const bool is_awaited =
            own->repeats != REPEAT_THROUGHOUT || run->task < merged->marks[task->origin].items[0].end;
        if (is_awaited && holder->repeats == REPEAT_THROUGHOUT && holder->priority > own->priority)
            return FAIL(error, ERROR_NO_ANSWER,
                        "job \"%s\" never gets %s, which \"%s\" keeps busy throughout at a higher priority; "
                        "give both one priority, or \"%s\" a period that leaves time over",
                        own->name, merged->scenario->platform->nodes.items[task->compute.accelerator].name,
                        holder->name, holder->name);
    }
    return true;
}

bool merged_graph_replay(const struct lowered_jobs *lowered, struct merge_options options,
                         struct merged_graph *merged, struct arena *arena, struct error *error)
{
    struct merger merger = {lowered, options, .span_s = span_of(lowered)};
    const struct replay_options replay_options = {.detail = lowered->options.detail,
                                                  .without_contention = options.without_contention,
                                                  .keep_runs = true,
                                                  .keep_flows = options.keep_flows,
                                                  .slowdowns = lowered->scenario->slowdowns,
                                                  .ends_with_last_task = true,
                                                  .is_plain = lowered->options.is_plain};
    merger.horizon_s = 2 * merger.span_s;
    while (true) {
        int task_count = 0;
        if (!check_size(merger, &task_count, error))
            return false;
        merge(&merger, task_count, merged, arena);
        if (!replay(merged->graph, lowered->scenario->platform, &replay_options, &merged->timeline, arena,
                    error))
            return false;
        date_tasks(merged, arena);
        double dry_s = INFINITY;
        EACH (end, merger.endless_ends)
            dry_s = fmin(dry_s, merged->ends_s[*end]);
        if (dry_s >= merged->timeline.latency_s)
            return true;
        if (merger.horizon_s >= SPANS_TO_STARVE * merger.span_s && !check_not_starved(merged, dry_s, error))
            return false;
        merger.horizon_s *= 4;
    }
}
