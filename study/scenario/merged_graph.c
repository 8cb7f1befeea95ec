/* Builds the merged graph. Each run of a job is a copy of the job's graph between two marks, which are tasks
 * that take no time. An endless job or flow, which goes on for as long as the others run, is written out up
 * to a horizon, and the replay is cut off when the others end. If an endless one ended before that, the
 * horizon was too near, and the graph is built again with a later one. */
#include "study/scenario/merged_graph.h"

#include <math.h>

#include "sim/base/random.h"
#include "sim/io/quantity.h"

enum { MOST_TASKS = 4000000, CHUNKS_A_JOB = 1000, MOST_CHUNKS_A_SPAN = 20000 };

struct merger {
    const struct lowered_jobs *lowered;
    struct merge_options options;
    struct task_graph *graph;
    double span_s; /* of the scenario, were each job alone */
    double horizon_s;
    int job;               /* the one being added */
    int once;              /* a block that does not repeat */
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
        add_own(merger, task,
                merger->options.is_named ? numbered(merger, run, task_label(own, t, graph->arena)) : NULL,
                is_held[t] ? NONE : start);
    }
    EACH (wait, own->dependencies)
        task_graph_depend(graph, first + wait->before, first + wait->after, wait->lag);
    const int end =
        add_own(merger, (struct task){TASK_JOIN, merger->once}, numbered(merger, run, "(end)"), NONE);
    for (int t = 0; t < own->tasks.count; t++)
        if (!is_awaited[t])
            task_graph_depend(graph, first + t, end, LAG_ALL);
    return end;
}

static double run_count(const struct merger *merger)
{
    const int repeats = current_job(merger)->repeats;
    return repeats == REPEAT_THROUGHOUT ? ceil(merger->horizon_s / merger->lowered->alone_s[merger->job]) + 1
                                        : repeats;
}

static void add_job(struct merger *merger, int start, int_list *marks)
{
    const struct task_graph *own = merger->lowered->graphs[merger->job];
    const bool is_endless = current_job(merger)->repeats == REPEAT_THROUGHOUT;
    const int runs = (int)run_count(merger);
    PUSH(merger->graph->arena, marks, start);
    for (int run = 0; run < runs; run++) {
        start = add_run(merger, own, runs > 1 ? run : NONE, start);
        PUSH(merger->graph->arena, marks, start);
        if (is_endless ? run == 0 : run + 1 == runs)
            PUSH(merger->graph->arena, &merger->awaited, start);
    }
    if (is_endless)
        PUSH(merger->graph->arena, &merger->endless_ends, start);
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
        start = add_own(merger, (struct task){TASK_DELAY, merger->once, .delay_s = gap_s},
                        numbered(merger, number, "gap"), start);
        burst = add_own(merger,
                        (struct task){TASK_TRANSFER, merger->once,
                                      .transfer = {flow->from, flow->to, flow->burst_bytes, true}},
                        numbered(merger, number, "burst"), burst);
        task_graph_depend(merger->graph, start, burst, 0);
    }
    PUSH(merger->graph->arena, &merger->endless_ends, burst);
}

/* How far a trial shifts a job's start. An endless job starts anywhere within one run of its own. Any other
 * starts after that, anywhere within the time of the longest such job. The shifts are a low-discrepancy
 * sequence, so few trials cover those ranges evenly. */
static double shift_s(const struct lowered_jobs *lowered, int index, int trial)
{
    const struct scenario *scenario = lowered->scenario;
    if (trial == 0 || index >= scenario->job_count)
        return 0;
    double longest_s[2] = {0, 0}; /* of those that end, and of the others */
    for (int job = 0; job < scenario->job_count; job++) {
        double *longest = &longest_s[scenario->jobs.items[job].repeats == REPEAT_THROUGHOUT];
        *longest = fmax(*longest, lowered->alone_s[job]);
    }
    const double fraction = fmod(trial * sqrt(index * (index + 2.0) + 2), 1);
    return scenario->jobs.items[index].repeats == REPEAT_THROUGHOUT ? fraction * lowered->alone_s[index]
                                                                    : longest_s[1] + fraction * longest_s[0];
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
        if (!job->is_background && job->repeats == REPEAT_THROUGHOUT && lowered->alone_s[merger.job] == 0)
            return FAIL_AT(
                error, job->place,
                "job \"%s\" takes no time, so it cannot repeat throughout; give it work, or a count",
                job->name);
        if (!job->is_background)
            written += run_count(&merger) * (lowered->graphs[merger.job]->tasks.count + 1);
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
    merger->once = task_graph_add_block(merger->graph, "scenario", 1);
    merger->awaited = merger->endless_ends = (int_list){0};
    *merged = (struct merged_graph){merger->graph, NEW_ARRAY(arena, int_list, scenario->job_count)};
    for (merger->job = 0; merger->job < scenario->jobs.count; merger->job++) {
        const struct job *job = current_job(merger);
        const double offset_s = job->offset_s + shift_s(merger->lowered, merger->job, merger->options.trial);
        const int start =
            add_own(merger, (struct task){TASK_DELAY, merger->once, .delay_s = offset_s}, "(offset)", NONE);
        if (!job->is_background)
            add_job(merger, start, &merged->marks[merger->job]);
        else if (job->flow.burst_bytes > 0)
            add_bursts(merger, start);
        else
            add_steady_flow(merger, start);
    }
    const int last =
        task_graph_add_task(merger->graph, &(struct task){TASK_JOIN, merger->once, "(end)", NONE});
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
        span_s = fmax(span_s, each->offset_s + lowered->alone_s[job] * fmax(1, each->repeats));
    }
    return span_s;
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
        bool ran_dry = false;
        EACH (end, merger.endless_ends)
            ran_dry = ran_dry || merged->ends_s[*end] < merged->timeline.latency_s;
        if (!ran_dry)
            return true;
        merger.horizon_s *= 4;
    }
}

struct job_figures merged_graph_job(const struct merged_graph *merged, int job)
{
    const int_list marks = merged->marks[job];
    struct job_figures figures = {0};
    while (figures.runs + 1 < marks.count && !isnan(merged->ends_s[marks.items[figures.runs + 1]]))
        figures.runs++;
    figures.end_s = merged->ends_s[marks.items[figures.runs]];
    figures.latency_s = (figures.end_s - merged->ends_s[marks.items[0]]) / figures.runs;
    return figures;
}
