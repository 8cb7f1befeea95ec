/* The event loop is the default back end. It times every activity whose end is known at its start: compute,
 * delays, latencies, and flows that share no channel. Flows that contend are left to the caller. */
#pragma once

#include "sim/engine/dispatcher.h"
#include "sim/engine/timers.h"

/* A flow that shares a channel with another, and the bytes that it has left to send. */
struct contended_flow {
    struct activity *activity;
    double bytes;
};

typedef LIST(struct contended_flow) contended_list;

struct channel_state;

struct event_loop {
    const struct program *program;
    struct dispatcher *dispatcher;
    struct arena *arena;
    double now_s;
    struct timers timers;
    struct channel_state *channels;    /* NULL if contention is turned off */
    LIST(struct activity *) beginning; /* flows whose delay ends in this instant */
    bool is_unsettled;                 /* activities have ended, and the dispatcher has not seen it yet */
    int64_t lone_flows;                /* counts the flows that ended without contending */
    contended_list contended;          /* new at `now_s`; the caller takes them and times them */
};

struct event_loop *event_loop_create(const struct program *program, struct arena *arena);

/* Advances to `now_s`, which must not be after the next timer, and takes the timers that are due then. */
void event_loop_advance(struct event_loop *loop, double now_s);

/* Starts what follows from the activities that have ended. Call it once all of this instant's ends are known.
 */
void event_loop_settle(struct event_loop *loop);

/* Returns the time of the next timer, or infinity. */
double event_loop_next_s(struct event_loop *loop);

/* Steps from timer to timer until none is left or flows contend. The caller must hold no flow. */
void event_loop_run(struct event_loop *loop);

/* Reports the end of a contended flow. The loop must be advanced to that time before it settles. */
void event_loop_flow_ended(struct event_loop *loop, struct activity *activity);

/* Call it when no timer and no flow is left. */
bool event_loop_finish(struct event_loop *loop, struct timeline *timeline, struct error *error);
