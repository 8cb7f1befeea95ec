/* The plain back end, which runs every activity on SimGrid. Each accelerator that computes has an actor, and
 * other activities take one from a pool.
 *
 * SimGrid wakes together all the actors whose activities end in one instant. Each reports and yields once,
 * and then the first of them runs the dispatcher for all. So the dispatcher needs no actor of its own, and an
 * actor that gets its next activity in the same instant needs no waking. */
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

#include "sim/engine/dispatcher.h"
#include "sim/engine/simgrid/network.h"

struct actor {
    struct actor_pool *pool;
    sg_sem_t wake;
    bool asleep; /* it is blocked on `wake` */
    struct activity *activity;
    struct actor *next_idle;
};

struct actor_pool {
    struct dispatcher *dispatcher;
    struct arena *arena;
    struct network network;
    struct actor **accelerators;
    struct actor *idle;               /* a stack of the actors that have no activity */
    LIST(struct activity *) deferred; /* each waits for an actor to be woken or made */
    int actor_count;
    int activities_under_way;
    bool settling; /* some actor is running the dispatcher for this instant */
    bool overflowed;
};

static void actor_main(int argument_count, char **arguments);

static struct actor *create_actor(struct actor_pool *pool)
{
    struct actor *actor = NEW(pool->arena, struct actor);
    actor->pool = pool;
    pool->actor_count++;
    actor->wake = sg_sem_init(0);
    simgrid_start_actor(pool->network.hosts.items[0], actor_main, actor);
    return actor;
}

/* Returns the existing actor that would take this activity, or NULL. */
static struct actor *actor_for(const struct actor_pool *pool, const struct activity *activity)
{
    return activity->accelerator != NONE ? pool->accelerators[activity->accelerator] : pool->idle;
}

static void assign(struct actor_pool *pool, struct actor *actor, struct activity *activity)
{
    if (activity->accelerator != NONE)
        pool->accelerators[activity->accelerator] = actor;
    else if (actor == pool->idle)
        pool->idle = actor->next_idle;
    actor->activity = activity;
    pool->activities_under_way++;
}

static void wake_for(struct actor_pool *pool, struct activity *activity)
{
    struct actor *actor = actor_for(pool, activity);
    pool->overflowed = pool->overflowed || (!actor && pool->actor_count >= MOST_ACTORS);
    if (pool->overflowed)
        return;
    if (!actor)
        actor = create_actor(pool);
    assign(pool, actor, activity);
    if (actor->asleep) {
        actor->asleep = false;
        sg_sem_release(actor->wake);
    }
}

/* Actors that are awake are served first, as any call to SimGrid would let them run on and fall asleep. */
static void take_activities(struct actor_pool *pool, double now_s)
{
    dispatcher_settle(pool->dispatcher, now_s);
    pool->deferred.count = 0;
    for (struct activity *activity = NULL; (activity = dispatcher_take_activity(pool->dispatcher));) {
        struct actor *actor = actor_for(pool, activity);
        if (actor && !actor->asleep)
            assign(pool, actor, activity);
        else
            PUSH(pool->arena, &pool->deferred, activity);
    }
    pool->overflowed |= pool->activities_under_way + pool->deferred.count > MOST_ACTORS;
}

static void wake_for_the_rest(struct actor_pool *pool)
{
    for (int i = 0; i < pool->deferred.count; i++)
        wake_for(pool, pool->deferred.items[i]);
}

static void perform(struct actor_pool *pool, struct activity *activity)
{
    if (activity->delay_s > 0)
        sg_actor_sleep_for(fmax(activity->delay_s, INSTANT_S));
    if (activity->bytes == 0)
        return;
    dispatcher_activity_flows(pool->dispatcher, activity, simgrid_get_clock());
    network_send(&pool->network, activity->route, (double)activity->bytes);
}

static void report(struct actor *actor)
{
    struct actor_pool *pool = actor->pool;
    if (actor->activity->accelerator == NONE) {
        actor->next_idle = pool->idle;
        pool->idle = actor;
    }
    dispatcher_activity_ended(pool->dispatcher, actor->activity);
    actor->activity = NULL;
    pool->activities_under_way--;
    if (pool->settling) {
        sg_actor_yield();
        return;
    }
    pool->settling = true;
    if (pool->activities_under_way > 0)
        sg_actor_yield();
    take_activities(pool, simgrid_get_clock());
    wake_for_the_rest(pool);
    pool->settling = false;
}

static void actor_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct actor *actor = sg_actor_self_get_data();
    for (;;) {
        while (!actor->activity) {
            actor->asleep = true;
            sg_sem_acquire(actor->wake);
        }
        perform(actor->pool, actor->activity);
        report(actor);
    }
}

bool replay_on_simgrid(const struct program *program, struct timeline *timeline, struct arena *arena,
                       struct error *error)
{
    struct actor_pool *pool = NEW(arena, struct actor_pool);
    *pool = (struct actor_pool){dispatcher_create(program, arena), arena};
    pool->accelerators = NEW_ARRAY(arena, struct actor *, program->platform->accelerator_count);
    take_activities(pool, 0);
    if (!pool->overflowed) {
        if (!network_start(&pool->network, program, UPDATE_SELECTIVE, arena, error))
            return false;
        wake_for_the_rest(pool);
        simgrid_run_until(END_OF_TIME_S);
    }
    return simgrid_check_end(program, pool->overflowed, pool->activities_under_way, error) &&
           dispatcher_finish(pool->dispatcher, timeline, error);
}
