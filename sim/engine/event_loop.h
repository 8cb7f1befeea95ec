/* The default back end. It times by itself every job whose end is known when it starts: compute, delays,
 * latencies, and each flow that is alone on all its channels. Flows that meet are left to the caller. */
#pragma once

#include "sim/engine/dispatcher.h"
#include "sim/engine/timers.h"

/* What is left of a flow that has met another. */
struct remainder {
    struct job *job;
    double bytes;
};

struct channel_state;

struct calendar {
    const struct program *program;
    struct dispatcher *dispatcher;
    struct arena *arena;
    double now_s;
    struct timers timers;
    struct channel_state *channels; /* NULL without contention */
    LIST(struct job *) beginning;   /* flows whose delay ends in this instant */
    bool is_unsettled;
    int64_t lone_flows;         /* that have ended without meeting another */
    LIST(struct remainder) met; /* at `now_s`; the caller takes them away, and says when each ends */
};

struct calendar *calendar_create(const struct program *program, struct arena *arena);

/* Moves on to `now_s`, which is not after the next timer, and works out all that happens then. */
void calendar_step(struct calendar *calendar, double now_s);

/* Steps from timer to timer until none is left or flows meet. Only while the caller holds no flow. */
void calendar_run(struct calendar *calendar);

/* Of a flow that the caller took. The next step must be to the date at which it ended. */
void calendar_flow_ended(struct calendar *calendar, struct job *job);

/* For when no timer and no flow is left. */
bool calendar_finish(struct calendar *calendar, struct timeline *timeline, struct error *error);

/* Takes over a calendar in which flows have met, and plays it to its end with those flows on SimGrid. A
 * process can do so only once. */
bool calendar_finish_on_simgrid(struct calendar *calendar, struct timeline *timeline, struct error *error);
