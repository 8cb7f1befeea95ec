/* Runs the contended flows of the event loop on SimGrid, which shares the links among them. The dispatcher
 * actor runs the event loop. Each flow takes a flow actor from a pool, as not every version of SimGrid can
 * wait for the first of many flows.
 *
 * While flows are under way, the dispatcher actor waits for one to end or for the next timer. While none is,
 * or while a busy period repeats an earlier one (periods.h), the event loop runs ahead by itself and
 * SimGrid's clock stands still. If the period then takes another course, SimGrid catches up from the period's
 * start. */
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

#include "sim/base/workers.h"
#include "sim/engine/simgrid/covers.h"
#include "sim/engine/simgrid/periods.h"
#include "sim/engine/simgrid/sharing.h"

struct flow_actor {
    struct dispatcher_actor *dispatcher;
    int slot; /* its number in the pool */
    sg_sem_t wake;
    struct period_event flow; /* it has no activity if a record has ended it already */
    int start;                /* the index of that event */
    struct flow_actor *next_idle;
};

struct dispatcher_actor {
    struct event_loop *loop;
    struct network network;
    struct periods periods;
    struct update_tally tally;
    struct covers
        *covers; /* NULL unless the update is whole; the selective one visits covered links all the same */
    sg_sem_t wake;
    double ahead_s; /* the event loop's clock minus SimGrid's */
    struct flow_actor *idle;
    LIST(struct flow_actor *) arrivals; /* their flows have ended, and the event loop has not heard of it */
    bool has_changed;                   /* a flow has started or ended since SimGrid's last step */
};

static void note_flow(struct flow_actor *actor, int change)
{
    struct dispatcher_actor *dispatcher = actor->dispatcher;
    update_tally_set_flow(&dispatcher->tally, actor->slot, change > 0 ? actor->flow.route : NULL);
    if (dispatcher->covers)
        covers_note_flow(dispatcher->covers, actor->flow.route, change);
    dispatcher->has_changed = true;
}

static void retire(struct flow_actor *actor)
{
    actor->next_idle = actor->dispatcher->idle;
    actor->dispatcher->idle = actor;
}

static void flow_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct flow_actor *actor = sg_actor_self_get_data();
    struct dispatcher_actor *dispatcher = actor->dispatcher;
    for (;;) {
        network_send(&dispatcher->network, actor->flow.route, actor->flow.bytes);
        note_flow(actor, -1);
        if (!actor->flow.activity) {
            retire(actor);
        } else {
            PUSH(dispatcher->loop->arena, &dispatcher->arrivals, actor);
            if (dispatcher->arrivals.count == 1)
                sg_sem_release(dispatcher->wake);
        }
        sg_sem_acquire(actor->wake);
    }
}

static void start_flow(struct dispatcher_actor *dispatcher, int start)
{
    struct flow_actor *actor = dispatcher->idle;
    const bool is_new = !actor;
    if (is_new) {
        actor = NEW(dispatcher->loop->arena, struct flow_actor);
        *actor = (struct flow_actor){dispatcher, dispatcher->tally.routes.count, sg_sem_init(0)};
    }
    dispatcher->idle = actor->next_idle;
    actor->flow = dispatcher->periods.events.items[start];
    actor->start = start;
    note_flow(actor, 1);
    if (is_new)
        simgrid_start_actor(dispatcher->network.hosts.items[0], flow_main, actor);
    else
        sg_sem_release(actor->wake);
}

static void prepare_step(struct dispatcher_actor *dispatcher)
{
    if (update_tally_add_step(&dispatcher->tally, dispatcher->has_changed, dispatcher->loop->lone_flows))
        worker_give_up();
    dispatcher->has_changed = false;
    if (dispatcher->covers)
        covers_apply(dispatcher->covers);
}

/* `date_s` is on the event loop's clock. */
static double time_until_s(const struct dispatcher_actor *dispatcher, double date_s)
{
    return date_s - dispatcher->ahead_s - simgrid_get_clock();
}

static void sleep_until(struct dispatcher_actor *dispatcher, double date_s)
{
    if (time_until_s(dispatcher, date_s) < INSTANT_S)
        return;
    prepare_step(dispatcher);
    sg_actor_sleep_for(time_until_s(dispatcher, date_s));
}

/* Brings SimGrid to the event loop's present, and on the way starts the flows that it has not been given. */
static void catch_up(struct dispatcher_actor *dispatcher)
{
    struct periods *periods = &dispatcher->periods;
    if (periods->taken == 0 && !periods->is_too_long)
        dispatcher->ahead_s = periods->start_s - simgrid_get_clock();
    for (; periods->taken < periods->events.count; periods->taken++) {
        if (!periods->events.items[periods->taken].route)
            continue;
        sleep_until(dispatcher, periods->start_s + periods->events.items[periods->taken].at_s);
        start_flow(dispatcher, periods->taken);
    }
    sleep_until(dispatcher, dispatcher->loop->now_s);
}

static void report_arrivals(struct dispatcher_actor *dispatcher, double now_s)
{
    EACH (actor, dispatcher->arrivals) {
        periods_end_flow(&dispatcher->periods, (*actor)->flow.activity, (*actor)->start, now_s);
        retire(*actor);
    }
    dispatcher->arrivals.count = 0;
}

/* Waits for the next end of a flow or timer, and returns its time. Flows that end together with a timer wake
 * in the same round as this actor, which yields to let them report. Their signal then serves the next
 * wait. */
static double await_event_s(struct dispatcher_actor *dispatcher)
{
    const double timer_s = event_loop_next_s(dispatcher->loop);
    prepare_step(dispatcher);
    while (dispatcher->arrivals.count == 0) {
        const double wait_s = time_until_s(dispatcher, timer_s);
        if (isinf(timer_s)) {
            sg_sem_acquire(dispatcher->wake);
        } else if (wait_s < INSTANT_S || sg_sem_acquire_timeout(dispatcher->wake, wait_s)) {
            sg_actor_yield();
            return timer_s;
        }
    }
    return fmin(fmax(dispatcher->loop->now_s, dispatcher->ahead_s + simgrid_get_clock()), timer_s);
}

static void advance(struct dispatcher_actor *dispatcher)
{
    double now_s = 0;
    if (periods_foresee(&dispatcher->periods, &now_s)) {
        periods_repeat_ends(&dispatcher->periods, now_s);
    } else {
        catch_up(dispatcher);
        now_s = await_event_s(dispatcher);
        report_arrivals(dispatcher, now_s);
    }
    event_loop_advance(dispatcher->loop, now_s);
}

/* The selective update ends all flows of an instant together, and the whole update does not. So with that,
 * the instant is left to pass before the dispatcher decides anything. */
static void settle(struct dispatcher_actor *dispatcher)
{
    if (dispatcher->periods.flows_under_way > 0 &&
        !periods_repeat_ends(&dispatcher->periods, dispatcher->loop->now_s) &&
        dispatcher->tally.update == UPDATE_WHOLE) {
        catch_up(dispatcher);
        prepare_step(dispatcher);
        const double until_s = simgrid_get_clock() + INSTANT_S / 2;
        while (simgrid_get_clock() < until_s)
            sg_actor_sleep_for(INSTANT_S);
        report_arrivals(dispatcher, dispatcher->loop->now_s);
    }
    event_loop_settle(dispatcher->loop);
}

static void dispatcher_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct dispatcher_actor *dispatcher = sg_actor_self_get_data();
    struct event_loop *loop = dispatcher->loop;
    struct periods *periods = &dispatcher->periods;
    for (periods_take_starts(periods); periods->flows_under_way <= MOST_ACTORS;
         periods_take_starts(periods)) {
        if (loop->is_unsettled) {
            settle(dispatcher);
        } else if (periods->flows_under_way > 0) {
            advance(dispatcher);
        } else {
            event_loop_run(loop);
            if (loop->contended.count == 0)
                return;
        }
    }
}

bool event_loop_finish_on_simgrid(struct event_loop *loop, enum update update, struct timeline *timeline,
                                  struct error *error)
{
    if (loop->contended.count > MOST_ACTORS) /* checked before SimGrid loads all their routes */
        return simgrid_check_end(loop->program, true, loop->contended.count, error);
    struct dispatcher_actor *dispatcher = NEW(loop->arena, struct dispatcher_actor);
    *dispatcher = (struct dispatcher_actor){loop, .periods = {loop}};
    if (!network_start(&dispatcher->network, loop->program, update, loop->arena, error))
        return false;
    dispatcher->tally =
        update_tally_create(loop->program, dispatcher->network.hosts.routes, update, loop->arena);
    if (update == UPDATE_WHOLE)
        dispatcher->covers = covers_create(&dispatcher->network);
    dispatcher->wake = sg_sem_init(0);
    simgrid_start_actor(dispatcher->network.hosts.items[0], dispatcher_main, dispatcher);
    simgrid_run_until(END_OF_TIME_S);
    const int flows_left = dispatcher->periods.flows_under_way;
    if (!simgrid_check_end(loop->program, flows_left > MOST_ACTORS, flows_left, error) ||
        !event_loop_finish(loop, timeline, error))
        return false;
    timeline->shortcuts.repeated_flows = dispatcher->periods.repeated_flows;
    timeline->shortcuts.updated_whole = update == UPDATE_WHOLE;
    return true;
}
