/* The timers of the event loop. They fire in order of time, and then in the order in which they were set. */
#pragma once

#include "sim/base/heap.h"
#include "sim/engine/dispatcher.h"

/* Set `arena`, and zero the other fields. */
struct timers {
    struct arena *arena;
    entry_heap dates;   /* each entry leads to a chain of timers */
    struct timer *last; /* the one set last, until it is taken */
    double last_s;
    int64_t chain_count;
    struct timer *spare;
};

/* The timer is valid until it is due or cancelled. */
struct timer *timers_set(struct timers *timers, double date_s, struct activity *activity);

void timer_cancel(struct timer *timer);

/* Gives the time of the earliest timer. Returns false if no timer is left. */
bool timers_next(struct timers *timers, double *date_s);

/* Removes and returns the next activity that is due within the instant that begins at `now_s`, or NULL. */
struct activity *timers_take_due(struct timers *timers, double now_s);
