/* Each run of a job is a copy of its graph, between two marks. What runs for as long as the others do is
 * written out up to a horizon, and the replay is cut off when they end; if it ran dry before that, the
 * horizon was too near. */
#include "study/scenario/merged_graph.h"

#include <math.h>

#include "sim/base/random.h"
#include "sim/io/quantity.h"

enum { MOST_TASKS = 4000000, CHUNKS_A_JOB = 1000, MOST_CHUNKS_A_SPAN = 20000 };

struct assembly {
    const struct cast *cast;
    struct ensemble_options options;
    struct task_graph *graph;
    double span_s; /* of the scenario, were each job alone */
    double horizon_s;
    int tenant;
    int once;          /* a block that does not repeat */
    int_list awaited;  /* by the end of the replay */
    int_list supplies; /* the last task of each tenant that goes on throughout */
};

static const struct tenant *tenant_of(const struct assembly *assembly)
{
    return &assembly->cast->scenario->tenants.items[assembly->tenant];
}

static int add_own(struct assembly *assembly, struct task task, const char *name, int before)
{
    task.origin = assembly->tenant;
    task.name = assembly->options.is_named
                    ? arena_printf(assembly->graph->arena, "%s/%s", tenant_of(assembly)->name, name)
                    : NULL;
    const int index = task_graph_add_task(assembly->graph, &task);
    if (before != NONE)
        task_graph_depend(assembly->graph, before, index, LAG_ALL);
    return index;
}

static const char *numbered(const struct assembly *assembly, int number, const char *name)
{
    return assembly->options.is_named && number != NONE
               ? arena_printf(assembly->graph->arena, "%d/%s", number, name)
               : name;
}

static void copy_orders(struct task_graph *graph, const struct task_graph *job, int first_block)
{
    EACH (order, job->orders) {
        struct order copy = {order->accelerators};
        EACH (turn, order->turns)
            PUSH(graph->arena, &copy.turns, (struct turn){first_block + turn->block, turn->instance});
        PUSH(graph->arena, &graph->orders, copy);
    }
}

/* Returns the mark at the run's end. `run` is NONE for a job's only one. */
static int add_run(struct assembly *assembly, const struct task_graph *job, int run, int start)
{
    struct task_graph *graph = assembly->graph;
    const int first_block = graph->blocks.count;
    const int first = graph->tasks.count;
    EACH (block, job->blocks)
        task_graph_add_block(graph, block->name, block->repeats);
    copy_orders(graph, job, first_block);
    bool *is_held = NEW_ARRAY(graph->arena, bool, job->tasks.count);
    bool *is_awaited = NEW_ARRAY(graph->arena, bool, job->tasks.count);
    EACH (wait, job->dependencies) {
        const int surplus = task_repeats(job, wait->before) - task_repeats(job, wait->after);
        is_held[wait->after] |= wait->lag == LAG_ALL || (wait->lag == 0 && surplus >= 0);
        is_awaited[wait->before] |= wait->lag == LAG_ALL || (wait->lag == 0 && surplus <= 0);
    }
    for (int t = 0; t < job->tasks.count; t++) {
        struct task task = job->tasks.items[t];
        task.block += first_block;
        add_own(assembly, task,
                assembly->options.is_named ? numbered(assembly, run, task_label(job, t, graph->arena)) : NULL,
                is_held[t] ? NONE : start);
    }
    EACH (wait, job->dependencies)
        task_graph_depend(graph, first + wait->before, first + wait->after, wait->lag);
    const int end =
        add_own(assembly, (struct task){TASK_JOIN, assembly->once}, numbered(assembly, run, "(end)"), NONE);
    for (int t = 0; t < job->tasks.count; t++)
        if (!is_awaited[t])
            task_graph_depend(graph, first + t, end, LAG_ALL);
    return end;
}

static double run_count(const struct assembly *assembly)
{
    const int repeats = tenant_of(assembly)->repeats;
    return repeats == REPEAT_THROUGHOUT
               ? ceil(assembly->horizon_s / assembly->cast->alone_s[assembly->tenant]) + 1
               : repeats;
}

static void add_job(struct assembly *assembly, int start, int_list *marks)
{
    const struct task_graph *job = assembly->cast->graphs[assembly->tenant];
    const bool is_endless = tenant_of(assembly)->repeats == REPEAT_THROUGHOUT;
    const int runs = (int)run_count(assembly);
    PUSH(assembly->graph->arena, marks, start);
    for (int run = 0; run < runs; run++) {
        start = add_run(assembly, job, runs > 1 ? run : NONE, start);
        PUSH(assembly->graph->arena, marks, start);
        if (is_endless ? run == 0 : run + 1 == runs)
            PUSH(assembly->graph->arena, &assembly->awaited, start);
    }
    if (is_endless)
        PUSH(assembly->graph->arena, &assembly->supplies, start);
}

/* Offsets do not count, or a job that starts late would meet all of a long chunk or none of it. */
static double chunk_s(const struct assembly *assembly)
{
    const struct cast *cast = assembly->cast;
    double longest_s = 0;
    for (int job = 0; job < cast->scenario->job_count; job++)
        longest_s = fmax(longest_s, cast->alone_s[job] * fmax(1, cast->scenario->tenants.items[job].repeats));
    return fmax(longest_s / CHUNKS_A_JOB, assembly->span_s / MOST_CHUNKS_A_SPAN);
}

struct ticking {
    double ticks, tick_s, chunk_bytes;
};

static struct ticking ticking_of(const struct assembly *assembly)
{
    const struct background *flow = &tenant_of(assembly)->flow;
    const double most_per_s =
        platform_route(assembly->cast->scenario->platform, flow->from, flow->to)->bytes_per_s;
    const double bytes_per_s = flow->bytes_per_s > 0 ? fmin(flow->bytes_per_s, most_per_s) : most_per_s;
    const double bytes = fmin(ceil(bytes_per_s * chunk_s(assembly)), (double)MOST_TASK_BYTES);
    return (struct ticking){ceil(assembly->horizon_s * bytes_per_s / bytes) + 1, bytes / bytes_per_s, bytes};
}

/* A steady flow is a chunk at each tick. One that falls behind sends without a break, and so takes its fair
 * share. */
static void add_steady_flow(struct assembly *assembly, int start)
{
    const struct background *flow = &tenant_of(assembly)->flow;
    const struct ticking ticking = ticking_of(assembly);
    const int block = task_graph_add_block(assembly->graph, tenant_of(assembly)->name, (int)ticking.ticks);
    const int tick =
        add_own(assembly, (struct task){TASK_DELAY, block, .delay_s = ticking.tick_s}, "tick", start);
    const int chunk =
        add_own(assembly,
                (struct task){TASK_TRANSFER, block,
                              .transfer = {flow->from, flow->to, (int64_t)ticking.chunk_bytes, true}},
                "chunk", start);
    task_graph_depend(assembly->graph, tick, tick, 1);
    task_graph_depend(assembly->graph, chunk, chunk, 1);
    if (flow->bytes_per_s > 0)
        task_graph_depend(assembly->graph, tick, chunk, 1);
    PUSH(assembly->graph->arena, &assembly->supplies, chunk);
}

static double mean_gap_s(const struct background *flow)
{
    return (double)flow->burst_bytes / flow->bytes_per_s;
}

/* Bursts come as a Poisson process, and queue behind one another. */
static void add_bursts(struct assembly *assembly, int start)
{
    const struct background *flow = &tenant_of(assembly)->flow;
    struct random random = random_seeded((uint64_t)flow->seed + ((uint64_t)assembly->options.trial << 32U));
    int burst = NONE;
    int number = 0;
    for (double time_s = 0; time_s <= assembly->horizon_s; number++) {
        const double gap_s = -log1p(-random_unit(&random)) * mean_gap_s(flow);
        time_s += gap_s;
        start = add_own(assembly, (struct task){TASK_DELAY, assembly->once, .delay_s = gap_s},
                        numbered(assembly, number, "gap"), start);
        burst = add_own(assembly,
                        (struct task){TASK_TRANSFER, assembly->once,
                                      .transfer = {flow->from, flow->to, flow->burst_bytes, true}},
                        numbered(assembly, number, "burst"), burst);
        task_graph_depend(assembly->graph, start, burst, 0);
    }
    PUSH(assembly->graph->arena, &assembly->supplies, burst);
}

/* A job that ends starts anywhere within the longest job's time, once those that go on throughout have
 * started, each anywhere within a run of its own. The shifts are a low-discrepancy sequence, so few trials
 * cover them evenly. */
static double shift_s(const struct cast *cast, int tenant, int trial)
{
    const struct scenario *scenario = cast->scenario;
    if (trial == 0 || tenant >= scenario->job_count)
        return 0;
    double longest_s[2] = {0, 0}; /* of those that end, and of the others */
    for (int job = 0; job < scenario->job_count; job++) {
        double *longest = &longest_s[scenario->tenants.items[job].repeats == REPEAT_THROUGHOUT];
        *longest = fmax(*longest, cast->alone_s[job]);
    }
    const double fraction = fmod(trial * sqrt(tenant * (tenant + 2.0) + 2), 1);
    return scenario->tenants.items[tenant].repeats == REPEAT_THROUGHOUT
               ? fraction * cast->alone_s[tenant]
               : longest_s[1] + fraction * longest_s[0];
}

/* Ahead of writing anything out. A steady flow's ticks are repeats, which leave room for the next tenant. */
static bool check_size(struct assembly assembly, struct error *error)
{
    const struct cast *cast = assembly.cast;
    double written = 0;
    for (assembly.tenant = 0; assembly.tenant < cast->scenario->tenants.count; assembly.tenant++) {
        const struct tenant *tenant = tenant_of(&assembly);
        double ticks = 0;
        if (!tenant->is_background && tenant->repeats == REPEAT_THROUGHOUT &&
            cast->alone_s[assembly.tenant] == 0)
            return FAIL_AT(
                error, tenant->place,
                "job \"%s\" takes no time, so it cannot repeat throughout; give it work, or a count",
                tenant->name);
        if (!tenant->is_background)
            written += run_count(&assembly) * (cast->graphs[assembly.tenant]->tasks.count + 1);
        else if (tenant->flow.burst_bytes > 0)
            written += 2 * assembly.horizon_s / mean_gap_s(&tenant->flow);
        else
            ticks = ticking_of(&assembly).ticks;
        if (!(written + ticks <= MOST_TASKS))
            return FAIL_AT(error, tenant->place,
                           "\"%s\" would take the scenario past %s tasks; repeat it less, or make each run "
                           "or burst longer",
                           tenant->name, count_text(MOST_TASKS).text);
    }
    return true;
}

static void assemble(struct assembly *assembly, struct ensemble *ensemble, struct arena *arena)
{
    const struct scenario *scenario = assembly->cast->scenario;
    assembly->graph = task_graph_create(arena);
    assembly->once = task_graph_add_block(assembly->graph, "scenario", 1);
    assembly->awaited = assembly->supplies = (int_list){0};
    *ensemble = (struct ensemble){assembly->graph, NEW_ARRAY(arena, int_list, scenario->job_count)};
    for (assembly->tenant = 0; assembly->tenant < scenario->tenants.count; assembly->tenant++) {
        const struct tenant *tenant = tenant_of(assembly);
        const double offset_s =
            tenant->offset_s + shift_s(assembly->cast, assembly->tenant, assembly->options.trial);
        const int start = add_own(assembly, (struct task){TASK_DELAY, assembly->once, .delay_s = offset_s},
                                  "(offset)", NONE);
        if (!tenant->is_background)
            add_job(assembly, start, &ensemble->marks[assembly->tenant]);
        else if (tenant->flow.burst_bytes > 0)
            add_bursts(assembly, start);
        else
            add_steady_flow(assembly, start);
    }
    const int last =
        task_graph_add_task(assembly->graph, &(struct task){TASK_JOIN, assembly->once, "(end)", NONE});
    EACH (mark, assembly->awaited)
        task_graph_depend(assembly->graph, *mark, last, 0);
}

static void date_tasks(struct ensemble *ensemble, struct arena *arena)
{
    const struct task_graph *graph = ensemble->graph;
    ensemble->ends_s = NEW_ARRAY(arena, double, graph->tasks.count);
    for (int t = 0; t < graph->tasks.count; t++)
        ensemble->ends_s[t] = NAN;
    for (const struct run *run = ensemble->timeline.runs;
         run < ensemble->timeline.runs + ensemble->timeline.run_count; run++)
        if (run->instance + 1 == task_repeats(graph, run->task))
            ensemble->ends_s[run->task] = run->end_s;
}

static double span_of(const struct cast *cast)
{
    double span_s = 1e-9;
    for (int job = 0; job < cast->scenario->job_count; job++) {
        const struct tenant *tenant = &cast->scenario->tenants.items[job];
        span_s = fmax(span_s, tenant->offset_s + cast->alone_s[job] * fmax(1, tenant->repeats));
    }
    return span_s;
}

bool ensemble_replay(const struct cast *cast, struct ensemble_options options, struct ensemble *ensemble,
                     struct arena *arena, struct error *error)
{
    struct assembly assembly = {cast, options, .span_s = span_of(cast)};
    const struct replay_options replay_options = {.detail = cast->options.detail,
                                                  .without_contention = options.without_contention,
                                                  .keep_runs = true,
                                                  .keep_flows = options.keep_flows,
                                                  .slowdowns = cast->scenario->slowdowns,
                                                  .ends_with_last_task = true,
                                                  .is_plain = cast->options.is_plain};
    assembly.horizon_s = 2 * assembly.span_s;
    while (true) {
        if (!check_size(assembly, error))
            return false;
        assemble(&assembly, ensemble, arena);
        if (!replay(ensemble->graph, cast->scenario->platform, &replay_options, &ensemble->timeline, arena,
                    error))
            return false;
        date_tasks(ensemble, arena);
        bool ran_dry = false;
        EACH (supply, assembly.supplies)
            ran_dry = ran_dry || ensemble->ends_s[*supply] < ensemble->timeline.latency_s;
        if (!ran_dry)
            return true;
        assembly.horizon_s *= 4;
    }
}

struct job_figures ensemble_job(const struct ensemble *ensemble, int job)
{
    const int_list marks = ensemble->marks[job];
    struct job_figures figures = {0};
    while (figures.runs + 1 < marks.count && !isnan(ensemble->ends_s[marks.items[figures.runs + 1]]))
        figures.runs++;
    figures.end_s = ensemble->ends_s[marks.items[figures.runs]];
    figures.latency_s = (figures.end_s - ensemble->ends_s[marks.items[0]]) / figures.runs;
    return figures;
}
