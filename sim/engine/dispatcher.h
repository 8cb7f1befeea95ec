/* The dispatcher makes every decision of a replay; a back end only says when the jobs handed to it end.
 *
 * A back end loops: it settles, starts every job that it is handed, lets time pass to the next instant at
 * which jobs end, and reports all of those before it settles again. */
#pragma once

#include "sim/engine/program.h"

/* Events closer than this belong to one instant. */
#define INSTANT_S 1e-12

struct timer;
struct live_task;
struct collective_state;

/* Time passes for `delay_s`; then `bytes`, if there are any, flow along `route`. A job has one or both. */
struct activity {
    int accelerator; /* that computes during the delay, or NONE */
    double delay_s;
    const struct route *route;
    int64_t bytes;
    double flow_start_s;
    struct timer *timer; /* for the back end; NULL at first */

    /* The remaining fields are the dispatcher's own. They say what the activity is for. */
    struct live_task *live;
    struct collective_state *collective; /* NULL unless it is part of a collective */
    int stream;
    bool is_head_timer; /* a timer that stands for the first messages of a folded stream, which `stream` waits
                           for */
    struct activity *next;
};

struct dispatcher;

struct dispatcher *dispatcher_create(const struct program *program, struct arena *arena);

/* Works out all that follows at `now_s` from the jobs that have ended. */
void dispatcher_settle(struct dispatcher *dispatcher, double now_s);

/* The next job to start now, or NULL. */
struct activity *dispatcher_take_activity(struct dispatcher *dispatcher);

/* The job's delay is over and its bytes begin to flow. */
void dispatcher_activity_flows(struct dispatcher *dispatcher, struct activity *activity, double now_s);

void dispatcher_activity_ended(struct dispatcher *dispatcher, struct activity *activity);

/* For when no job is left. Fails if tasks are. The timeline lives in the dispatcher's arena. */
bool dispatcher_finish(struct dispatcher *dispatcher, struct timeline *timeline, struct error *error);

/* The plain back end, which a process can run only once. The default one is in calendar.h. */
bool replay_on_simgrid(const struct program *program, struct timeline *timeline, struct arena *arena,
                       struct error *error);
