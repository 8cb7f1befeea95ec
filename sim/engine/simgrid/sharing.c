/* Runs the contended flows of the event loop on SimGrid, which shares the links among them. The dispatcher
 * actor runs the event loop. Each flow takes a flow actor from a pool, as not every version of SimGrid can
 * wait for the first of many flows.
 *
 * While flows are under way, the dispatcher actor waits for one to end or for the next timer. While none is,
 * the event loop runs ahead by itself and SimGrid's clock stands still. */
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

#include "sim/engine/event_loop.h"
#include "sim/engine/simgrid/network.h"

struct flow_actor {
    struct dispatcher_actor *dispatcher;
    sg_sem_t wake;
    struct contended_flow flow;
    struct flow_actor *next_idle;
};

struct dispatcher_actor {
    struct event_loop *loop;
    struct network network;
    sg_sem_t wake;
    double ahead_s; /* the event loop's clock minus SimGrid's */
    struct flow_actor *idle;
    int flows_under_way;
    bool has_arrivals; /* a flow has ended since the event loop's last step */
};

static void flow_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct flow_actor *actor = sg_actor_self_get_data();
    struct dispatcher_actor *dispatcher = actor->dispatcher;
    for (;;) {
        network_send(&dispatcher->network, actor->flow.activity->route, actor->flow.bytes);
        event_loop_flow_ended(dispatcher->loop, actor->flow.activity);
        actor->next_idle = dispatcher->idle;
        dispatcher->idle = actor;
        dispatcher->flows_under_way--;
        if (!dispatcher->has_arrivals) {
            dispatcher->has_arrivals = true;
            sg_sem_release(dispatcher->wake);
        }
        sg_sem_acquire(actor->wake);
    }
}

static void start_flow(struct dispatcher_actor *dispatcher, struct contended_flow flow)
{
    struct flow_actor *actor = dispatcher->idle;
    if (actor) {
        dispatcher->idle = actor->next_idle;
        actor->flow = flow;
        sg_sem_release(actor->wake);
        return;
    }
    actor = NEW(dispatcher->loop->arena, struct flow_actor);
    *actor = (struct flow_actor){dispatcher, sg_sem_init(0), flow};
    simgrid_start_actor(dispatcher->network.hosts.items[0], flow_main, actor);
}

/* Starts the flows that have begun to contend. Returns false if there are too many. */
static bool start_flows(struct dispatcher_actor *dispatcher)
{
    struct event_loop *loop = dispatcher->loop;
    if (dispatcher->flows_under_way == 0)
        dispatcher->ahead_s = loop->now_s - simgrid_get_clock();
    dispatcher->flows_under_way += loop->contended.count;
    if (dispatcher->flows_under_way > MOST_ACTORS)
        return false;
    EACH (flow, loop->contended)
        start_flow(dispatcher, *flow);
    loop->contended.count = 0;
    return true;
}

/* Waits for the next end of a flow or timer, and returns its time. Flows that end together with a timer wake
 * in the same round as this actor, which yields to let them report. Their signal then serves the next
 * wait. */
static double await_event_s(struct dispatcher_actor *dispatcher)
{
    double timer_s = 0;
    const bool has_timer = timers_next(&dispatcher->loop->timers, &timer_s) && isfinite(timer_s);
    while (!dispatcher->has_arrivals) {
        const double wait_s = timer_s - dispatcher->ahead_s - simgrid_get_clock();
        if (!has_timer) {
            sg_sem_acquire(dispatcher->wake);
        } else if (wait_s < INSTANT_S || sg_sem_acquire_timeout(dispatcher->wake, wait_s)) {
            sg_actor_yield();
            return timer_s;
        }
    }
    const double arrival_s = fmax(dispatcher->loop->now_s, dispatcher->ahead_s + simgrid_get_clock());
    return has_timer ? fmin(arrival_s, timer_s) : arrival_s;
}

static void dispatcher_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct dispatcher_actor *dispatcher = sg_actor_self_get_data();
    while (start_flows(dispatcher) && (dispatcher->flows_under_way > 0 || dispatcher->has_arrivals)) {
        const double now_s = await_event_s(dispatcher);
        dispatcher->has_arrivals = false;
        event_loop_step(dispatcher->loop, now_s);
        if (dispatcher->flows_under_way == 0)
            event_loop_run(dispatcher->loop);
    }
}

bool event_loop_finish_on_simgrid(struct event_loop *loop, struct timeline *timeline, struct error *error)
{
    if (loop->contended.count > MOST_ACTORS) /* checked before SimGrid loads all their routes */
        return simgrid_check_end(true, loop->contended.count, error);
    struct dispatcher_actor *dispatcher = NEW(loop->arena, struct dispatcher_actor);
    dispatcher->loop = loop;
    if (!network_start(&dispatcher->network, loop->program, loop->arena, error))
        return false;
    dispatcher->wake = sg_sem_init(0);
    simgrid_start_actor(dispatcher->network.hosts.items[0], dispatcher_main, dispatcher);
    simgrid_run_until(END_OF_TIME_S);
    return simgrid_check_end(dispatcher->flows_under_way > MOST_ACTORS, dispatcher->flows_under_way, error) &&
           event_loop_finish(loop, timeline, error);
}
