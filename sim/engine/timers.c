/* Keeps timers in a heap. Accelerators that work in step set many timers in a row for one time. These form a
 * chain, which takes a single place in the heap. A cancelled timer stays in its chain until it comes
 * first. */
#include "sim/engine/timers.h"

struct timer {
    struct activity *activity; /* NULL once cancelled */
    struct timer *next;
};

struct timer *timers_set(struct timers *timers, double date_s, struct activity *activity)
{
    struct timer *timer = timers->spare;
    if (timer)
        timers->spare = timer->next;
    else
        timer = NEW(timers->arena, struct timer);
    *timer = (struct timer){activity};
    if (timers->last && timers->last_s == date_s)
        timers->last->next = timer;
    else
        heap_push(&timers->dates, timers->arena, (struct heap_entry){date_s, timers->chain_count++, timer});
    timers->last = timer;
    timers->last_s = date_s;
    return timer;
}

void timer_cancel(struct timer *timer)
{
    timer->activity = NULL;
}

static struct activity *take_first(struct timers *timers)
{
    struct timer *timer = timers->dates.items[0].item;
    if (timer->next)
        timers->dates.items[0].item = timer->next;
    else
        heap_pop(&timers->dates);
    if (timer == timers->last)
        timers->last = NULL;
    timer->next = timers->spare;
    timers->spare = timer;
    return timer->activity;
}

bool timers_next(struct timers *timers, double *date_s)
{
    for (; timers->dates.count > 0; take_first(timers)) {
        const struct timer *first = timers->dates.items[0].item;
        *date_s = timers->dates.items[0].key;
        if (first->activity)
            return true;
    }
    return false;
}

struct activity *timers_take_due(struct timers *timers, double now_s)
{
    double date_s = 0;
    const bool is_due = timers_next(timers, &date_s) && (date_s <= now_s || date_s - now_s < INSTANT_S);
    return is_due ? take_first(timers) : NULL;
}
