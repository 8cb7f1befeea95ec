/* The default back end. It times by itself every job whose end is known when it starts: compute, delays,
 * latencies, and each flow that is alone on all its channels. Flows that meet are left to the caller. */
#pragma once

#include "sim/engine/dispatcher.h"
#include "sim/engine/timers.h"

/* What is left of a flow that has met another. */
struct contended_flow {
    struct activity *activity;
    double bytes;
};

struct channel_state;

struct event_loop {
    const struct program *program;
    struct dispatcher *dispatcher;
    struct arena *arena;
    double now_s;
    struct timers timers;
    struct channel_state *channels;    /* NULL without contention */
    LIST(struct activity *) beginning; /* flows whose delay ends in this instant */
    bool is_unsettled;
    int64_t lone_flows; /* that have ended without meeting another */
    LIST(struct contended_flow)
    contended; /* at `now_s`; the caller takes them away, and says when each ends */
};

struct event_loop *event_loop_create(const struct program *program, struct arena *arena);

/* Moves on to `now_s`, which is not after the next timer, and works out all that happens then. */
void event_loop_step(struct event_loop *loop, double now_s);

/* Steps from timer to timer until none is left or flows meet. Only while the caller holds no flow. */
void event_loop_run(struct event_loop *loop);

/* Of a flow that the caller took. The next step must be to the date at which it ended. */
void event_loop_flow_ended(struct event_loop *loop, struct activity *activity);

/* For when no timer and no flow is left. */
bool event_loop_finish(struct event_loop *loop, struct timeline *timeline, struct error *error);

/* Takes over a calendar in which flows have met, and plays it to its end with those flows on SimGrid. A
 * process can do so only once. */
bool event_loop_finish_on_simgrid(struct event_loop *loop, struct timeline *timeline, struct error *error);
