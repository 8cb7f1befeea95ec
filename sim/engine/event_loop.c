/* Runs timers, and detects contention. Each channel knows the flow that has it alone, and counts the
 * contended flows on it. A flow that begins on a channel in use goes to the caller, and so does each lone
 * flow that it meets. So a lone flow shares no channel, and can change no other flow's rate.
 *
 * Within an instant, ends come before beginnings, so flows that follow each other on a link do not
 * contend. */
#include "sim/engine/event_loop.h"

#include <math.h>

struct channel_state {
    struct activity *owner;
    int sharers;
    struct live_task *sole_run; /* the run of all the sharers; NULL once they were of several */
};

struct event_loop *event_loop_create(const struct program *program, struct arena *arena)
{
    struct event_loop *loop = NEW(arena, struct event_loop);
    *loop = (struct event_loop){program, dispatcher_create(program, arena), arena, .timers = {arena},
                                .is_unsettled = true};
    if (!program->options.without_contention)
        loop->channels = NEW_ARRAY(arena, struct channel_state, platform_channel_count(program->platform));
    event_loop_settle(loop);
    return loop;
}

/* Returns false if a channel is in use. A reduced route that lists a channel twice conflicts with itself. */
static bool claim_channels(struct event_loop *loop, struct activity *activity)
{
    const struct route *route = activity->route;
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct channel_state *channel = &loop->channels[route->channels[hop]];
        if (channel->owner || channel->sharers > 0)
            return false;
        channel->owner = activity;
    }
    return true;
}

static void note_sharer(struct event_loop *loop, struct channel_state *channel, struct live_task *live)
{
    if (channel->sharers++ == 0)
        channel->sole_run = live;
    if (channel->sole_run == live)
        return;
    if (channel->sole_run)
        dispatcher_run_shares(loop->dispatcher, channel->sole_run);
    dispatcher_run_shares(loop->dispatcher, live);
    channel->sole_run = NULL;
}

static void share_channels(struct event_loop *loop, struct activity *activity, double bytes)
{
    for (int hop = 0; hop < activity->route->hop_count; hop++) {
        struct channel_state *channel = &loop->channels[activity->route->channels[hop]];
        note_sharer(loop, channel, activity->live);
        if (channel->owner == activity)
            channel->owner = NULL;
    }
    PUSH(loop->arena, &loop->contended, (struct contended_flow){activity, bytes});
}

static void evict(struct event_loop *loop, struct activity *activity)
{
    timer_cancel(activity->timer);
    const double sent_bytes = (loop->now_s - activity->flow_start_s) * activity->route->bytes_per_s;
    share_channels(loop, activity, fmax(0, (double)activity->bytes - sent_bytes));
}

static void begin_flow(struct event_loop *loop, struct activity *activity)
{
    const struct program *program = loop->program;
    dispatcher_activity_flows(loop->dispatcher, activity, loop->now_s);
    if (!loop->channels || claim_channels(loop, activity)) {
        const double flow_s = slowed_flow_s(program->options.slowdowns, program->platform, activity->route,
                                            loop->now_s, activity->bytes);
        activity->timer = timers_set(&loop->timers, loop->now_s + flow_s, activity);
        return;
    }
    for (int hop = 0; hop < activity->route->hop_count; hop++) {
        struct activity *owner = loop->channels[activity->route->channels[hop]].owner;
        if (owner && owner != activity)
            evict(loop, owner);
    }
    share_channels(loop, activity, (double)activity->bytes);
}

static void end_activity(struct event_loop *loop, struct activity *activity)
{
    dispatcher_activity_ended(loop->dispatcher, activity);
    loop->is_unsettled = true;
}

static void end_lone_flow(struct event_loop *loop, struct activity *activity)
{
    for (int hop = 0; loop->channels && hop < activity->route->hop_count; hop++)
        loop->channels[activity->route->channels[hop]].owner = NULL;
    loop->lone_flows++;
    end_activity(loop, activity);
}

void event_loop_flow_ended(struct event_loop *loop, struct activity *activity)
{
    for (int hop = 0; hop < activity->route->hop_count; hop++)
        loop->channels[activity->route->channels[hop]].sharers--;
    end_activity(loop, activity);
}

static void take_due_timers(struct event_loop *loop)
{
    for (struct activity *activity = NULL; (activity = timers_take_due(&loop->timers, loop->now_s));) {
        if (activity->timer)
            end_lone_flow(loop, activity);
        else if (activity->bytes > 0)
            PUSH(loop->arena, &loop->beginning, activity);
        else
            end_activity(loop, activity);
    }
}

void event_loop_settle(struct event_loop *loop)
{
    if (!loop->is_unsettled)
        return;
    loop->is_unsettled = false;
    dispatcher_settle(loop->dispatcher, loop->now_s);
    for (struct activity *activity = NULL; (activity = dispatcher_take_activity(loop->dispatcher));) {
        if (activity->delay_s > 0)
            timers_set(&loop->timers, loop->now_s + activity->delay_s, activity);
        else
            begin_flow(loop, activity);
    }
}

void event_loop_advance(struct event_loop *loop, double now_s)
{
    loop->now_s = now_s;
    take_due_timers(loop);
    EACH (activity, loop->beginning)
        begin_flow(loop, *activity);
    loop->beginning.count = 0;
}

double event_loop_next_s(struct event_loop *loop)
{
    double next_s = 0;
    return timers_next(&loop->timers, &next_s) ? next_s : INFINITY;
}

void event_loop_run(struct event_loop *loop)
{
    double next_s = 0;
    while (loop->contended.count == 0 && timers_next(&loop->timers, &next_s)) {
        event_loop_advance(loop, next_s);
        event_loop_settle(loop);
    }
}

bool event_loop_finish(struct event_loop *loop, struct timeline *timeline, struct error *error)
{
    if (!dispatcher_finish(loop->dispatcher, timeline, error))
        return false;
    timeline->shortcuts.lone_flows = loop->lone_flows;
    return true;
}
