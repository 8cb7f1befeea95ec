/* Each channel knows the flow that has it alone, and counts those that the caller holds. A flow that begins
 * on a channel in use goes to the caller, and so does each lone flow that it meets. Lone flows therefore
 * share no channel with any other, and can change nobody's rate.
 *
 * Within an instant, ends come before beginnings, so flows that follow each other on a link do not meet. */
#include "sim/engine/event_loop.h"

#include <math.h>

struct channel_state {
    struct job *owner;
    int sharers;
};

struct calendar *calendar_create(const struct program *program, struct arena *arena)
{
    struct calendar *calendar = NEW(arena, struct calendar);
    *calendar = (struct calendar){program, dispatcher_create(program, arena), arena, .timers = {arena},
                                  .is_unsettled = true};
    if (!program->options.without_contention)
        calendar->channels =
            NEW_ARRAY(arena, struct channel_state, platform_channel_count(program->platform));
    calendar_step(calendar, 0);
    return calendar;
}

/* Fails at a channel in use, which may be one that the route has listed before. */
static bool claim_channels(struct calendar *calendar, struct job *job)
{
    const struct route *route = job->route;
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct channel_state *channel = &calendar->channels[route->channels[hop]];
        if (channel->owner || channel->sharers > 0)
            return false;
        channel->owner = job;
    }
    return true;
}

static void share_channels(struct calendar *calendar, struct job *job, double bytes)
{
    for (int hop = 0; hop < job->route->hop_count; hop++) {
        struct channel_state *channel = &calendar->channels[job->route->channels[hop]];
        channel->sharers++;
        if (channel->owner == job)
            channel->owner = NULL;
    }
    PUSH(calendar->arena, &calendar->met, (struct remainder){job, bytes});
}

static void evict(struct calendar *calendar, struct job *job)
{
    timer_cancel(job->timer);
    const double sent_bytes = (calendar->now_s - job->flow_start_s) * job->route->bytes_per_s;
    share_channels(calendar, job, fmax(0, (double)job->bytes - sent_bytes));
}

static void begin_flow(struct calendar *calendar, struct job *job)
{
    const struct program *program = calendar->program;
    dispatcher_job_flows(calendar->dispatcher, job, calendar->now_s);
    if (!calendar->channels || claim_channels(calendar, job)) {
        const double flow_s = slowed_flow_s(program->options.slowdowns, program->platform, job->route,
                                            calendar->now_s, job->bytes);
        job->timer = timers_set(&calendar->timers, calendar->now_s + flow_s, job);
        return;
    }
    for (int hop = 0; hop < job->route->hop_count; hop++) {
        struct job *owner = calendar->channels[job->route->channels[hop]].owner;
        if (owner && owner != job)
            evict(calendar, owner);
    }
    share_channels(calendar, job, (double)job->bytes);
}

static void end_job(struct calendar *calendar, struct job *job)
{
    dispatcher_job_ended(calendar->dispatcher, job);
    calendar->is_unsettled = true;
}

static void end_lone_flow(struct calendar *calendar, struct job *job)
{
    for (int hop = 0; calendar->channels && hop < job->route->hop_count; hop++)
        calendar->channels[job->route->channels[hop]].owner = NULL;
    calendar->lone_flows++;
    end_job(calendar, job);
}

void calendar_flow_ended(struct calendar *calendar, struct job *job)
{
    for (int hop = 0; hop < job->route->hop_count; hop++)
        calendar->channels[job->route->channels[hop]].sharers--;
    end_job(calendar, job);
}

static void take_due_timers(struct calendar *calendar)
{
    for (struct job *job = NULL; (job = timers_take_due(&calendar->timers, calendar->now_s));) {
        if (job->timer)
            end_lone_flow(calendar, job);
        else if (job->bytes > 0)
            PUSH(calendar->arena, &calendar->beginning, job);
        else
            end_job(calendar, job);
    }
}

static void settle(struct calendar *calendar)
{
    calendar->is_unsettled = false;
    dispatcher_settle(calendar->dispatcher, calendar->now_s);
    for (struct job *job = NULL; (job = dispatcher_take_job(calendar->dispatcher));) {
        if (job->delay_s > 0)
            timers_set(&calendar->timers, calendar->now_s + job->delay_s, job);
        else
            begin_flow(calendar, job);
    }
}

void calendar_step(struct calendar *calendar, double now_s)
{
    calendar->now_s = now_s;
    take_due_timers(calendar);
    EACH (job, calendar->beginning)
        begin_flow(calendar, *job);
    calendar->beginning.count = 0;
    if (calendar->is_unsettled)
        settle(calendar);
}

void calendar_run(struct calendar *calendar)
{
    double next_s = 0;
    while (calendar->met.count == 0 && timers_next(&calendar->timers, &next_s))
        calendar_step(calendar, next_s);
}

bool calendar_finish(struct calendar *calendar, struct timeline *timeline, struct error *error)
{
    if (!dispatcher_finish(calendar->dispatcher, timeline, error))
        return false;
    timeline->shortcuts.lone_flows = calendar->lone_flows;
    return true;
}
