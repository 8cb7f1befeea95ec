/* The dispatcher makes every decision of a replay: which task starts, and when. It hands out activities, and
 * a back end (the event loop, or SimGrid alone) only works out when each of them ends.
 *
 * A back end runs a loop. It calls dispatcher_settle, starts every activity that it is handed, advances time
 * to the next instant at which activities end, and reports all of those before it settles again. */
#pragma once

#include "sim/engine/program.h"

/* Events closer than this belong to one instant. */
#define INSTANT_S 1e-12

struct timer;
struct live_task;
struct collective_state;

/* An activity is a wait of `delay_s`, followed by a flow of `bytes` along `route`. Either part may be
 * zero. */
struct activity {
    int accelerator; /* the one that computes during the delay, or NONE */
    double delay_s;
    const struct route *route;
    int64_t bytes;
    double flow_start_s;
    struct timer *timer; /* for the back end; NULL at first */

    /* The remaining fields are the dispatcher's own. They say what the activity is for. */
    struct live_task *live;
    struct collective_state *collective; /* NULL unless it is part of a collective */
    int stream;
    bool is_head_timer; /* its end meets a wait of `stream` for the start of a folded stream */
    struct activity *next;
};

struct dispatcher;

struct dispatcher *dispatcher_create(const struct program *program, struct arena *arena);

/* Works out everything that follows at `now_s` from the activities that have ended. */
void dispatcher_settle(struct dispatcher *dispatcher, double now_s);

/* Returns the next activity to start now, or NULL. */
struct activity *dispatcher_take_activity(struct dispatcher *dispatcher);

/* Reports that the activity's delay is over and its bytes begin to flow. */
void dispatcher_activity_flows(struct dispatcher *dispatcher, struct activity *activity, double now_s);

/* Reports that a flow of the run shares a channel with a flow of another run. */
void dispatcher_run_shares(struct dispatcher *dispatcher, struct live_task *live);

void dispatcher_activity_ended(struct dispatcher *dispatcher, struct activity *activity);

/* Call it when no activity is left. It fails if tasks are. The timeline lives in the dispatcher's arena. */
bool dispatcher_finish(struct dispatcher *dispatcher, struct timeline *timeline, struct error *error);

/* The plain back end, which runs every activity on SimGrid. A process can call it only once. */
bool replay_on_simgrid(const struct program *program, struct timeline *timeline, struct arena *arena,
                       struct error *error);
