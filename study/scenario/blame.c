/* Who slowed a job. Only its own critical path counts: a delay off that path costs it nothing. A wait for an
 * accelerator goes to whoever computed there meanwhile. A flow's delay goes to the most crowded channel of
 * its route, and there to the tenants in proportion to how long their flows were beside it. */
#include <math.h>
#include <stdlib.h>

#include "study/scenario/merged_graph.h"

/* Below this, a time is rounding. */
static const double negligible_s = 1e-11;

struct inquiry {
    const struct scenario *scenario;
    const struct task *tasks;
    const struct timeline *timeline;
    int job;
    int_list *flows_on; /* by channel, in the order in which they ended */
    double *longest_s;  /* by channel: of any flow on it */
    int_list *flows_of; /* by task */
    double *beside_s;   /* by tenant: scratch */
    struct table known;
    struct job_figures *figures;
    struct arena *arena;
};

static void charge(struct inquiry *inquiry, int tenant, int channel, int accelerator, double time_s)
{
    if (tenant == inquiry->job || time_s < negligible_s)
        return;
    const int key[] = {tenant, channel, accelerator};
    int index = table_get(&inquiry->known, key, sizeof key);
    if (index == NONE) {
        index = inquiry->figures->interferences.count;
        table_put(&inquiry->known, inquiry->arena, key, sizeof key, index);
        PUSH(inquiry->arena, &inquiry->figures->interferences,
             (struct interference){tenant, channel, accelerator});
    }
    inquiry->figures->interferences.items[index].time_s += time_s / inquiry->figures->runs;
}

/* Fills in `beside_s`, and returns its sum. */
static double measure_crowd(struct inquiry *inquiry, const struct flow_record *flow, int channel)
{
    const struct flow_record *flows = inquiry->timeline->flows;
    const int_list others = inquiry->flows_on[channel];
    for (int tenant = 0; tenant < inquiry->scenario->tenants.count; tenant++)
        inquiry->beside_s[tenant] = 0;
    int low = 0;
    for (int high = others.count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (flows[others.items[middle]].end_s <= flow->start_s)
            low = middle + 1;
        else
            high = middle;
    }
    double total_s = 0;
    for (; low < others.count && flows[others.items[low]].end_s <= flow->end_s + inquiry->longest_s[channel];
         low++) {
        const struct flow_record *other = &flows[others.items[low]];
        const double shared_s =
            other == flow ? 0
                          : fmax(0, fmin(flow->end_s, other->end_s) - fmax(flow->start_s, other->start_s));
        inquiry->beside_s[inquiry->tasks[other->task].origin] += shared_s;
        total_s += shared_s;
    }
    return total_s;
}

static void blame_flow(struct inquiry *inquiry, const struct flow_record *flow)
{
    const struct scenario *scenario = inquiry->scenario;
    const double own_s = flow->end_s - flow->start_s;
    const double delay_s = own_s - slowed_flow_s(scenario->slowdowns, scenario->platform, flow->route,
                                                 flow->start_s, flow->bytes);
    int crowded = NONE;
    double most = 0;
    for (int hop = 0; delay_s >= negligible_s && hop < flow->route->hop_count; hop++) {
        const int channel = flow->route->channels[hop];
        const double crowd_s = measure_crowd(inquiry, flow, channel);
        const double pressure = (own_s + crowd_s) / channel_link(scenario->platform, channel)->bytes_per_s;
        if (crowd_s > 0 && pressure > most) {
            most = pressure;
            crowded = channel;
        }
    }
    const double crowd_s = crowded == NONE ? 0 : measure_crowd(inquiry, flow, crowded);
    for (int tenant = 0; crowd_s > 0 && tenant < scenario->tenants.count; tenant++)
        charge(inquiry, tenant, crowded, NONE, delay_s * inquiry->beside_s[tenant] / crowd_s);
}

/* A collective's messages run side by side, so of each stretch only the one that ends last counts. */
static void blame_traffic(struct inquiry *inquiry, const struct run *run)
{
    const int_list own = inquiry->flows_of[run->task];
    double until_s = run->end_s;
    for (int f = own.count - 1; f >= 0 && inquiry->timeline->flows[own.items[f]].end_s > run->start_s; f--) {
        const struct flow_record *flow = &inquiry->timeline->flows[own.items[f]];
        if (flow->bytes == 0 || flow->end_s > until_s + negligible_s ||
            flow->start_s < run->start_s - negligible_s)
            continue;
        blame_flow(inquiry, flow);
        until_s = flow->start_s;
    }
}

/* Charges the other jobs that held the accelerator while the run was ready. Returns the job's own run before.
 */
static int blame_queue(struct inquiry *inquiry, int index)
{
    const struct run *runs = inquiry->timeline->runs;
    const struct run *run = &runs[index];
    int holder = run->cause;
    for (; holder != NONE && inquiry->tasks[runs[holder].task].origin != inquiry->job;
         holder = runs[holder].cause) {
        const struct task *task = &inquiry->tasks[runs[holder].task];
        if (task->kind != TASK_COMPUTE || runs[holder].end_s <= run->ready_s)
            break;
        charge(inquiry, task->origin, NONE, task->compute.accelerator,
               runs[holder].end_s - fmax(runs[holder].start_s, run->ready_s));
    }
    if (holder == run->cause && (holder == NONE || inquiry->tasks[runs[holder].task].origin == inquiry->job))
        return holder;
    if (holder != NONE && inquiry->tasks[runs[holder].task].origin == inquiry->job &&
        runs[holder].end_s >= run->ready_s)
        return holder;
    while (--index >= 0 && (inquiry->tasks[runs[index].task].origin != inquiry->job ||
                            runs[index].end_s > run->ready_s + negligible_s))
        continue;
    return index;
}

static void index_flows(struct inquiry *inquiry, int task_count)
{
    const int channel_count = platform_channel_count(inquiry->scenario->platform);
    inquiry->flows_on = NEW_ARRAY(inquiry->arena, int_list, channel_count);
    inquiry->longest_s = NEW_ARRAY(inquiry->arena, double, channel_count);
    inquiry->flows_of = NEW_ARRAY(inquiry->arena, int_list, task_count);
    for (int f = 0; f < inquiry->timeline->flow_count; f++) {
        const struct flow_record *flow = &inquiry->timeline->flows[f];
        PUSH(inquiry->arena, &inquiry->flows_of[flow->task], f);
        for (const int *channel = flow->route->channels;
             channel < flow->route->channels + flow->route->hop_count; channel++) {
            PUSH(inquiry->arena, &inquiry->flows_on[*channel], f);
            inquiry->longest_s[*channel] = fmax(inquiry->longest_s[*channel], flow->end_s - flow->start_s);
        }
    }
}

static int longest_first(const void *first, const void *second)
{
    const struct interference *a = first;
    const struct interference *b = second;
    if (a->time_s != b->time_s)
        return a->time_s > b->time_s ? -1 : 1;
    return a->tenant != b->tenant     ? a->tenant - b->tenant
           : a->channel != b->channel ? a->channel - b->channel
                                      : a->accelerator - b->accelerator;
}

void ensemble_blame(const struct cast *cast, const struct ensemble *ensemble, int job,
                    struct job_figures *figures, struct arena *arena)
{
    struct arena scratch = {0};
    const struct timeline *timeline = &ensemble->timeline;
    struct inquiry inquiry = {cast->scenario,
                              ensemble->graph->tasks.items,
                              timeline,
                              job,
                              .beside_s = NEW_ARRAY(&scratch, double, cast->scenario->tenants.count),
                              .figures = figures,
                              .arena = &scratch};
    index_flows(&inquiry, ensemble->graph->tasks.count);
    int index = timeline->run_count - 1;
    while (index >= 0 && timeline->runs[index].task != ensemble->marks[job].items[figures->runs])
        index--;
    for (; index != NONE; index = blame_queue(&inquiry, index))
        blame_traffic(&inquiry, &timeline->runs[index]);

    figures->interferences.items =
        COPY_ARRAY(arena, struct interference, figures->interferences.items, figures->interferences.count);
    figures->interferences.capacity = figures->interferences.count;
    qsort(figures->interferences.items, (size_t)figures->interferences.count, sizeof(struct interference),
          longest_first);
    arena_free(&scratch);
}
