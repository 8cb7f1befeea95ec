/* Lets SimGrid decide the flows that meet. One actor, the conductor, plays the calendar, and each such flow
 * takes a carrier from a pool: no call that waits for the first of many flows exists in every SimGrid.
 *
 * While carriers are out, the conductor waits for one to come back or for the next timer. While none is, the
 * calendar runs ahead by itself and SimGrid's clock stands still. */
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

#include "sim/engine/event_loop.h"
#include "sim/engine/simgrid/network.h"

struct carrier {
    struct conductor *conductor;
    sg_sem_t wake;
    struct remainder load;
    struct carrier *next_idle;
};

struct conductor {
    struct calendar *calendar;
    struct network network;
    sg_sem_t wake;
    double ahead_s; /* the calendar's clock less SimGrid's */
    struct carrier *idle;
    int carriers_out;
    bool has_arrivals; /* since the calendar's last step */
};

static void carrier_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct carrier *carrier = sg_actor_self_get_data();
    struct conductor *conductor = carrier->conductor;
    for (;;) {
        network_carry(&conductor->network, carrier->load.job->route, carrier->load.bytes);
        calendar_flow_ended(conductor->calendar, carrier->load.job);
        carrier->next_idle = conductor->idle;
        conductor->idle = carrier;
        conductor->carriers_out--;
        if (!conductor->has_arrivals) {
            conductor->has_arrivals = true;
            sg_sem_release(conductor->wake);
        }
        sg_sem_acquire(carrier->wake);
    }
}

static void send_carrier(struct conductor *conductor, struct remainder load)
{
    struct carrier *carrier = conductor->idle;
    if (carrier) {
        conductor->idle = carrier->next_idle;
        carrier->load = load;
        sg_sem_release(carrier->wake);
        return;
    }
    carrier = NEW(conductor->calendar->arena, struct carrier);
    *carrier = (struct carrier){conductor, sg_sem_init(0), load};
    simgrid_start_actor(conductor->network.hosts.items[0], carrier_main, carrier);
}

/* Fails if the flows are too many. */
static bool send_carriers(struct conductor *conductor)
{
    struct calendar *calendar = conductor->calendar;
    if (conductor->carriers_out == 0)
        conductor->ahead_s = calendar->now_s - simgrid_get_clock();
    conductor->carriers_out += calendar->met.count;
    if (conductor->carriers_out > MOST_ACTORS)
        return false;
    EACH (load, calendar->met)
        send_carrier(conductor, *load);
    calendar->met.count = 0;
    return true;
}

/* Returns the date of the next arrival or timer. Carriers that arrive together with a timer wake in the same
 * round as the conductor, which yields to let them report. Their call is then left over for the next wait. */
static double await_event_s(struct conductor *conductor)
{
    double timer_s = 0;
    const bool has_timer = timers_next(&conductor->calendar->timers, &timer_s) && isfinite(timer_s);
    while (!conductor->has_arrivals) {
        const double wait_s = timer_s - conductor->ahead_s - simgrid_get_clock();
        if (!has_timer) {
            sg_sem_acquire(conductor->wake);
        } else if (wait_s < INSTANT_S || sg_sem_acquire_timeout(conductor->wake, wait_s)) {
            sg_actor_yield();
            return timer_s;
        }
    }
    const double arrival_s = fmax(conductor->calendar->now_s, conductor->ahead_s + simgrid_get_clock());
    return has_timer ? fmin(arrival_s, timer_s) : arrival_s;
}

static void conductor_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct conductor *conductor = sg_actor_self_get_data();
    while (send_carriers(conductor) && (conductor->carriers_out > 0 || conductor->has_arrivals)) {
        const double now_s = await_event_s(conductor);
        conductor->has_arrivals = false;
        calendar_step(conductor->calendar, now_s);
        if (conductor->carriers_out == 0)
            calendar_run(conductor->calendar);
    }
}

bool calendar_finish_on_simgrid(struct calendar *calendar, struct timeline *timeline, struct error *error)
{
    if (calendar->met.count > MOST_ACTORS) /* before SimGrid loads all their routes */
        return simgrid_check_end(true, calendar->met.count, error);
    struct conductor *conductor = NEW(calendar->arena, struct conductor);
    conductor->calendar = calendar;
    if (!network_start(&conductor->network, calendar->program, calendar->arena, error))
        return false;
    conductor->wake = sg_sem_init(0);
    simgrid_start_actor(conductor->network.hosts.items[0], conductor_main, conductor);
    simgrid_run_until(END_OF_TIME_S);
    return simgrid_check_end(conductor->carriers_out > MOST_ACTORS, conductor->carriers_out, error) &&
           calendar_finish(calendar, timeline, error);
}
