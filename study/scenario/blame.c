/* Finds who slowed a job. Only its own critical path counts, since a delay off that path costs it nothing. A
 * wait for an accelerator is blamed on whoever computed there meanwhile. A flow's delay is blamed on the most
 * crowded channel of its route, and there on the other jobs, in proportion to how long their flows shared
 * it. */
#include <math.h>
#include <stdlib.h>

#include "study/scenario/merged_graph.h"

/* Below this, a time is rounding. */
static const double negligible_s = 1e-11;

/* What the walks need of a run's task. It is kept apart, as they visit far more tasks than fit in the caches.
 */
struct run_facts {
    int job;
    int accelerator; /* NONE unless it computes */
    int earlier;     /* the run of the same job that ended before it, or NONE */
};

struct blame {
    const struct scenario *scenario;
    const struct task *tasks;
    const struct timeline *timeline;
    int job;
    int_list *flows_on;      /* by channel, in the order in which they ended */
    double *longest_s;       /* by channel: of any flow on it */
    int_list *flows_of;      /* by task */
    double *beside_s;        /* by job: how long its flows shared the channel being looked at */
    struct run_facts *facts; /* by run */
    int *last_runs;          /* by job; the delays that release its runs do not count */
    int *run_of;             /* by task: its last run */
    struct arena job_arena;
    struct table known; /* the job's interferences so far */
    struct job_figures *figures;
    struct arena *arena;
};

static void charge(struct blame *blame, int other_job, int channel, int accelerator, double time_s)
{
    if (other_job == blame->job || time_s < negligible_s)
        return;
    const int key[] = {other_job, channel, accelerator};
    int index = table_get(&blame->known, key, sizeof key);
    if (index == NONE) {
        index = blame->figures->interferences.count;
        table_put(&blame->known, &blame->job_arena, key, sizeof key, index);
        PUSH(&blame->job_arena, &blame->figures->interferences,
             (struct interference){other_job, channel, accelerator});
    }
    blame->figures->interferences.items[index].time_s += time_s / blame->figures->runs;
}

/* Fills in `beside_s` for one flow on one channel, and returns its sum. */
static double measure_sharing(struct blame *blame, const struct flow_record *flow, int channel)
{
    const struct flow_record *flows = blame->timeline->flows;
    const int_list others = blame->flows_on[channel];
    for (int other_job = 0; other_job < blame->scenario->jobs.count; other_job++)
        blame->beside_s[other_job] = 0;
    int low = 0;
    for (int high = others.count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (flows[others.items[middle]].end_s <= flow->start_s)
            low = middle + 1;
        else
            high = middle;
    }
    double total_s = 0;
    for (; low < others.count && flows[others.items[low]].end_s <= flow->end_s + blame->longest_s[channel];
         low++) {
        const struct flow_record *other = &flows[others.items[low]];
        const double shared_s =
            other == flow ? 0
                          : fmax(0, fmin(flow->end_s, other->end_s) - fmax(flow->start_s, other->start_s));
        blame->beside_s[blame->tasks[other->task].origin] += shared_s;
        total_s += shared_s;
    }
    return total_s;
}

static void blame_flow(struct blame *blame, const struct flow_record *flow)
{
    const struct scenario *scenario = blame->scenario;
    const double own_s = flow->end_s - flow->start_s;
    const double delay_s = own_s - slowed_flow_s(scenario->slowdowns, scenario->platform, flow->route,
                                                 flow->start_s, flow->bytes);
    int crowded = NONE;
    double most = 0;
    for (int hop = 0; delay_s >= negligible_s && hop < flow->route->hop_count; hop++) {
        const int channel = flow->route->channels[hop];
        const double shared_total_s = measure_sharing(blame, flow, channel);
        const double pressure =
            (own_s + shared_total_s) / channel_link(scenario->platform, channel)->bytes_per_s;
        if (shared_total_s > 0 && pressure > most) {
            most = pressure;
            crowded = channel;
        }
    }
    const double shared_total_s = crowded == NONE ? 0 : measure_sharing(blame, flow, crowded);
    for (int other_job = 0; shared_total_s > 0 && other_job < scenario->jobs.count; other_job++)
        charge(blame, other_job, crowded, NONE, delay_s * blame->beside_s[other_job] / shared_total_s);
}

/* A collective's messages run side by side, so of each stretch only the one that ends last counts. */
static void blame_traffic(struct blame *blame, const struct run *run)
{
    const int_list own = blame->flows_of[run->task];
    double until_s = run->end_s;
    for (int f = own.count - 1; f >= 0 && blame->timeline->flows[own.items[f]].end_s > run->start_s; f--) {
        const struct flow_record *flow = &blame->timeline->flows[own.items[f]];
        if (flow->bytes == 0 || flow->end_s > until_s + negligible_s ||
            flow->start_s < run->start_s - negligible_s)
            continue;
        blame_flow(blame, flow);
        until_s = flow->start_s;
    }
}

/* Charges the other jobs that held the accelerator while the run was ready. Returns the job's own run
 * before. */
static int blame_queue(struct blame *blame, int index)
{
    const struct run *runs = blame->timeline->runs;
    const struct run_facts *facts = blame->facts;
    const struct run *run = &runs[index];
    int holder = run->cause;
    for (; holder != NONE && facts[holder].job != blame->job; holder = runs[holder].cause) {
        if (facts[holder].accelerator == NONE || runs[holder].end_s <= run->ready_s)
            break;
        charge(blame, facts[holder].job, NONE, facts[holder].accelerator,
               runs[holder].end_s - fmax(runs[holder].start_s, run->ready_s));
    }
    if (holder == run->cause && (holder == NONE || facts[holder].job == blame->job))
        return holder;
    if (holder != NONE && facts[holder].job == blame->job && runs[holder].end_s >= run->ready_s)
        return holder;
    do
        index = blame->facts[index].earlier;
    while (index != NONE && runs[index].end_s > run->ready_s + negligible_s);
    return index;
}

static void index_flows(struct blame *blame, int task_count)
{
    const int channel_count = platform_channel_count(blame->scenario->platform);
    blame->flows_on = NEW_ARRAY(blame->arena, int_list, channel_count);
    blame->longest_s = NEW_ARRAY(blame->arena, double, channel_count);
    blame->flows_of = NEW_ARRAY(blame->arena, int_list, task_count);
    for (int f = 0; f < blame->timeline->flow_count; f++) {
        const struct flow_record *flow = &blame->timeline->flows[f];
        PUSH(blame->arena, &blame->flows_of[flow->task], f);
        for (const int *channel = flow->route->channels;
             channel < flow->route->channels + flow->route->hop_count; channel++) {
            PUSH(blame->arena, &blame->flows_on[*channel], f);
            blame->longest_s[*channel] = fmax(blame->longest_s[*channel], flow->end_s - flow->start_s);
        }
    }
}

static void index_runs(struct blame *blame, int task_count)
{
    blame->run_of = NEW_ARRAY(blame->arena, int, task_count);
    blame->facts = NEW_ARRAY(blame->arena, struct run_facts, blame->timeline->run_count);
    blame->last_runs = NEW_ARRAY(blame->arena, int, blame->scenario->jobs.count);
    for (int job = 0; job < blame->scenario->jobs.count; job++)
        blame->last_runs[job] = NONE;
    for (int run = 0; run < blame->timeline->run_count; run++) {
        const struct task *task = &blame->tasks[blame->timeline->runs[run].task];
        blame->facts[run] =
            (struct run_facts){task->origin, task->kind == TASK_COMPUTE ? task->compute.accelerator : NONE,
                               task->origin == NONE ? NONE : blame->last_runs[task->origin]};
        blame->run_of[blame->timeline->runs[run].task] = run;
        if (task->origin != NONE && !(task->kind == TASK_DELAY && task->block == SCENARIO_BLOCK))
            blame->last_runs[task->origin] = run;
    }
}

static int longest_first(const void *first, const void *second)
{
    const struct interference *a = first;
    const struct interference *b = second;
    if (a->time_s != b->time_s)
        return a->time_s > b->time_s ? -1 : 1;
    return a->job != b->job           ? a->job - b->job
           : a->channel != b->channel ? a->channel - b->channel
                                      : a->accelerator - b->accelerator;
}

/* Walks each run that ended, from its end back to its start. */
static void blame_job(struct blame *blame, const struct run_marks *marks, struct arena *arena)
{
    struct job_figures *figures = blame->figures;
    for (int run = figures->runs - 1; run >= 0; run--) {
        const int start = blame->run_of[marks[run].start];
        for (int index = blame->run_of[marks[run].end]; index > start; index = blame_queue(blame, index))
            blame_traffic(blame, &blame->timeline->runs[index]);
    }

    figures->interferences.items =
        COPY_ARRAY(arena, struct interference, figures->interferences.items, figures->interferences.count);
    figures->interferences.capacity = figures->interferences.count;
    qsort(figures->interferences.items, (size_t)figures->interferences.count, sizeof(struct interference),
          longest_first);
    blame->known = (struct table){0};
    arena_clear(&blame->job_arena);
}

void merged_graph_blame(const struct scenario *scenario, const struct merged_graph *merged,
                        struct job_figures *figures, struct arena *arena)
{
    struct arena scratch = {0};
    struct blame blame = {scenario, merged->graph->tasks.items, &merged->timeline,
                          .beside_s = NEW_ARRAY(&scratch, double, scenario->jobs.count), .arena = &scratch};
    index_flows(&blame, merged->graph->tasks.count);
    index_runs(&blame, merged->graph->tasks.count);
    for (blame.job = 0; blame.job < scenario->job_count; blame.job++) {
        blame.figures = &figures[blame.job];
        blame_job(&blame, merged->marks[blame.job].items, arena);
    }
    arena_free(&blame.job_arena);
    arena_free(&scratch);
}
