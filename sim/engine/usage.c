/* Each accelerator and channel counts what is under way on it, and adds up its time when a count changes. */
#include "sim/engine/usage.h"

#include <math.h>

#include "sim/engine/dispatcher.h"

struct usage usage_create(const struct platform *platform, double from_s, struct arena *arena)
{
    const int accelerators = platform->accelerator_count;
    const int channels = platform_channel_count(platform);
    return (struct usage){
        accelerators,
        channels,
        from_s,
        NEW_ARRAY(arena, struct accelerator_time, accelerators),
        NEW_ARRAY(arena, struct channel_use, channels),
        NEW_ARRAY(arena, struct occupancy, accelerators),
        NEW_ARRAY(arena, struct occupancy, channels),
    };
}

static double time_since_s(const struct usage *usage, const struct occupancy *occupancy, double now_s)
{
    const double since_s = occupancy->since_s > usage->from_s ? occupancy->since_s : usage->from_s;
    return now_s > since_s ? now_s - since_s : 0;
}

static struct occupancy *account_until(struct usage *usage, int accelerator, double now_s)
{
    struct occupancy *occupancy = &usage->accelerator_occupancy[accelerator];
    if (occupancy->computing > 0)
        usage->accelerators[accelerator].compute_s += time_since_s(usage, occupancy, now_s);
    else if (occupancy->receiving > 0)
        usage->accelerators[accelerator].waiting_s += time_since_s(usage, occupancy, now_s);
    occupancy->since_s = now_s;
    return occupancy;
}

void usage_note_task(struct usage *usage, const struct task *task, int change, double now_s)
{
    if (task->kind == TASK_COMPUTE)
        account_until(usage, task->compute.accelerator, now_s)->computing += change;
    const struct node_span receivers = task_receivers(task);
    EACH (receiver, receivers)
        if (*receiver < usage->accelerator_count)
            account_until(usage, *receiver, now_s)->receiving += change;
}

void usage_begin_flow(struct usage *usage, const struct route *route, double now_s)
{
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct occupancy *occupancy = &usage->channel_occupancy[route->channels[hop]];
        if (occupancy->receiving++ == 0)
            occupancy->since_s = now_s;
    }
}

void usage_end_flow(struct usage *usage, const struct route *route, int64_t bytes, double now_s)
{
    const bool counts = usage->from_s == 0 || now_s - usage->from_s >= INSTANT_S;
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct occupancy *occupancy = &usage->channel_occupancy[route->channels[hop]];
        usage->channels[route->channels[hop]].bytes += counts ? bytes : 0;
        if (--occupancy->receiving == 0)
            usage->channels[route->channels[hop]].busy_s += time_since_s(usage, occupancy, now_s);
    }
}

void usage_finish(struct usage *usage, double latency_s)
{
    for (int channel = 0; channel < usage->channel_count; channel++)
        if (usage->channel_occupancy[channel].receiving > 0)
            usage->channels[channel].busy_s +=
                time_since_s(usage, &usage->channel_occupancy[channel], latency_s);
    for (int i = 0; i < usage->accelerator_count; i++) {
        account_until(usage, i, latency_s);
        struct accelerator_time *time = &usage->accelerators[i];
        time->idle_s = fmax(0, latency_s - usage->from_s - time->compute_s - time->waiting_s);
    }
}
