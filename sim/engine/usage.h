/* Accounts for the time of accelerators and channels as a replay goes on. */
#pragma once

#include "sim/engine/replay.h"
#include "sim/platform/routing/route.h"

struct occupancy {
    int computing, receiving; /* counts of what is under way; a channel counts its flows as `receiving` */
    double since_s;
};

struct usage {
    int accelerator_count, channel_count;
    double from_s; /* what happens until then is not counted */
    struct accelerator_time *accelerators;
    struct channel_use *channels;
    struct occupancy *accelerator_occupancy, *channel_occupancy;
};

struct usage usage_create(const struct platform *platform, double from_s, struct arena *arena);

/* `change` is 1 as the task starts and -1 as it ends. */
void usage_note_task(struct usage *usage, const struct task *task, int change, double now_s);

void usage_begin_flow(struct usage *usage, const struct route *route, double now_s);
void usage_end_flow(struct usage *usage, const struct route *route, int64_t bytes, double now_s);

/* Adds the time of what is still under way, and fills in the idle times. */
void usage_finish(struct usage *usage, double latency_s);
