/* Keeps the latest record for each set of first flows. */
#include "sim/engine/simgrid/periods.h"

#include <math.h>

enum { MOST_RECORDED_EVENTS = 1 << 20 };

/* Times that differ by less than this share of the clock's reading differ only by rounding. */
#define ROUNDING 1e-14

static size_t key_size(const struct periods *periods)
{
    return (size_t)periods->key.count * sizeof *periods->key.items;
}

static void keep_record(struct periods *periods)
{
    struct arena *arena = periods->loop->arena;
    const int count = periods->events.count;
    if (count == 0 || periods->precedent.count > 0 || periods->is_too_long ||
        periods->recorded_events + count > MOST_RECORDED_EVENTS)
        return;
    periods->recorded_events += count;
    table_put(&periods->record_numbers, arena, periods->key.items, key_size(periods), periods->records.count);
    PUSH(arena, &periods->records,
         (event_list){COPY_ARRAY(arena, struct period_event, periods->events.items, count), count});
}

static void begin_period(struct periods *periods)
{
    keep_record(periods);
    periods->start_s = periods->loop->now_s;
    periods->events.count = periods->taken = periods->key.count = 0;
    periods->is_too_long = false;
    EACH (flow, periods->loop->contended) {
        PUSH(periods->loop->arena, &periods->key, (intptr_t)flow->activity->route);
        PUSH(periods->loop->arena, &periods->key, flow->activity->bytes);
    }
    const int record = table_get(&periods->record_numbers, periods->key.items, key_size(periods));
    periods->precedent = record == NONE ? (event_list){0} : periods->records.items[record];
}

/* Returns NULL if there is no precedent, or it has no more events. */
static const struct period_event *expected(const struct periods *periods)
{
    return periods->events.count < periods->precedent.count ? &periods->precedent.items[periods->events.count]
                                                            : NULL;
}

static bool is_expected(const struct periods *periods, const struct period_event *start)
{
    const struct period_event *earlier = expected(periods);
    const double rounding_s = ROUNDING * periods->loop->now_s;
    return earlier && earlier->route == start->route && fabs(earlier->at_s - start->at_s) <= rounding_s &&
           fabs(earlier->bytes - start->bytes) <= rounding_s * start->route->bytes_per_s;
}

void periods_take_starts(struct periods *periods)
{
    struct event_loop *loop = periods->loop;
    if (loop->contended.count == 0)
        return;
    if (periods->flows_under_way == 0)
        begin_period(periods);
    if (periods->taken > MOST_RECORDED_EVENTS && periods->taken == periods->events.count) {
        periods->events.count = periods->taken = 0;
        periods->is_too_long = true;
    }
    EACH (flow, loop->contended) {
        const struct period_event start = {loop->now_s - periods->start_s, flow->activity->route,
                                           .bytes = flow->bytes, .activity = flow->activity};
        if (!is_expected(periods, &start))
            periods->precedent.count = 0;
        PUSH(loop->arena, &periods->events, start);
    }
    periods->flows_under_way += loop->contended.count;
    loop->contended.count = 0;
}

void periods_end_flow(struct periods *periods, struct activity *activity, int start, double now_s)
{
    periods->taken += periods->precedent.count == 0 && periods->taken == periods->events.count;
    PUSH(periods->loop->arena, &periods->events,
         (struct period_event){now_s - periods->start_s, .start = start});
    periods->flows_under_way--;
    event_loop_flow_ended(periods->loop, activity);
}

bool periods_foresee(struct periods *periods, double *next_s)
{
    const struct period_event *next = expected(periods);
    if (!next)
        return false;
    const double timer_s = event_loop_next_s(periods->loop);
    const double due_s = periods->start_s + next->at_s;
    *next_s = next->route ? timer_s : fmin(timer_s, fmax(due_s, periods->loop->now_s));
    /* Only a timer can bring the start that the record has next. */
    if (next->route && timer_s > due_s * (1 + ROUNDING))
        periods->precedent.count = 0;
    return periods->precedent.count > 0;
}

bool periods_repeat_ends(struct periods *periods, double now_s)
{
    for (const struct period_event *end = expected(periods);
         end && !end->route && periods->start_s + end->at_s - now_s < INSTANT_S; end = expected(periods)) {
        struct activity *activity = periods->events.items[end->start].activity;
        periods->events.items[end->start].activity = NULL;
        periods_end_flow(periods, activity, end->start, now_s);
        periods->repeated_flows++;
    }
    return periods->precedent.count > 0;
}
