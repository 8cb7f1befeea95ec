/* The plain back end. Each accelerator that computes has an actor, and other jobs take one from a pool.
 *
 * SimGrid wakes together all the actors whose jobs end in one instant, and runs each up to its next call.
 * Each reports and yields once, and then the first of them settles the instant for all. So the dispatcher
 * needs no actor of its own, and an actor that gets its next job in the same instant needs no waking. */
#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

#include "sim/engine/dispatcher.h"
#include "sim/engine/simgrid/network.h"

struct actor {
    struct crew *crew;
    sg_sem_t wake;
    bool asleep; /* on `wake` */
    struct job *job;
    struct actor *next_idle;
};

struct crew {
    struct dispatcher *dispatcher;
    struct arena *arena;
    struct network network;
    struct actor **accelerators;
    struct actor *idle;         /* the pool; the last to enter is the first to leave */
    LIST(struct job *) put_off; /* until an actor is woken or made for each */
    int actor_count;
    int jobs_under_way;
    bool settling; /* some actor has taken on the present instant */
    bool overflowed;
};

static void actor_main(int argument_count, char **arguments);

static struct actor *create_actor(struct crew *crew)
{
    struct actor *actor = NEW(crew->arena, struct actor);
    actor->crew = crew;
    crew->actor_count++;
    actor->wake = sg_sem_init(0);
    simgrid_start_actor(crew->network.hosts.items[0], actor_main, actor);
    return actor;
}

/* The actor that is there for this job, or NULL. */
static struct actor *actor_for(const struct crew *crew, const struct job *job)
{
    return job->accelerator != NONE ? crew->accelerators[job->accelerator] : crew->idle;
}

static void assign(struct crew *crew, struct actor *actor, struct job *job)
{
    if (job->accelerator != NONE)
        crew->accelerators[job->accelerator] = actor;
    else if (actor == crew->idle)
        crew->idle = actor->next_idle;
    actor->job = job;
    crew->jobs_under_way++;
}

static void wake_for(struct crew *crew, struct job *job)
{
    struct actor *actor = actor_for(crew, job);
    crew->overflowed = crew->overflowed || (!actor && crew->actor_count >= MOST_ACTORS);
    if (crew->overflowed)
        return;
    if (!actor)
        actor = create_actor(crew);
    assign(crew, actor, job);
    if (actor->asleep) {
        actor->asleep = false;
        sg_sem_release(actor->wake);
    }
}

/* Actors that are awake get their jobs first, as any call to SimGrid would let them run on and fall asleep.
 */
static void take_jobs(struct crew *crew, double now_s)
{
    dispatcher_settle(crew->dispatcher, now_s);
    crew->put_off.count = 0;
    for (struct job *job = NULL; (job = dispatcher_take_job(crew->dispatcher));) {
        struct actor *actor = actor_for(crew, job);
        if (actor && !actor->asleep)
            assign(crew, actor, job);
        else
            PUSH(crew->arena, &crew->put_off, job);
    }
    crew->overflowed |= crew->jobs_under_way + crew->put_off.count > MOST_ACTORS;
}

static void wake_for_the_rest(struct crew *crew)
{
    for (int i = 0; i < crew->put_off.count; i++)
        wake_for(crew, crew->put_off.items[i]);
}

static void perform(struct crew *crew, struct job *job)
{
    if (job->delay_s > 0)
        sg_actor_sleep_for(fmax(job->delay_s, INSTANT_S));
    if (job->bytes == 0)
        return;
    dispatcher_job_flows(crew->dispatcher, job, simgrid_get_clock());
    network_carry(&crew->network, job->route, (double)job->bytes);
}

static void report(struct actor *actor)
{
    struct crew *crew = actor->crew;
    if (actor->job->accelerator == NONE) {
        actor->next_idle = crew->idle;
        crew->idle = actor;
    }
    dispatcher_job_ended(crew->dispatcher, actor->job);
    actor->job = NULL;
    crew->jobs_under_way--;
    if (crew->settling) {
        sg_actor_yield();
        return;
    }
    crew->settling = true;
    if (crew->jobs_under_way > 0)
        sg_actor_yield();
    take_jobs(crew, simgrid_get_clock());
    wake_for_the_rest(crew);
    crew->settling = false;
}

static void actor_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct actor *actor = sg_actor_self_get_data();
    for (;;) {
        while (!actor->job) {
            actor->asleep = true;
            sg_sem_acquire(actor->wake);
        }
        perform(actor->crew, actor->job);
        report(actor);
    }
}

bool replay_on_simgrid(const struct program *program, struct timeline *timeline, struct arena *arena,
                       struct error *error)
{
    struct crew *crew = NEW(arena, struct crew);
    *crew = (struct crew){dispatcher_create(program, arena), arena};
    crew->accelerators = NEW_ARRAY(arena, struct actor *, program->platform->accelerator_count);
    take_jobs(crew, 0);
    if (!crew->overflowed) {
        if (!network_start(&crew->network, program, arena, error))
            return false;
        wake_for_the_rest(crew);
        simgrid_run_until(END_OF_TIME_S);
    }
    return simgrid_check_end(crew->overflowed, crew->jobs_under_way, error) &&
           dispatcher_finish(crew->dispatcher, timeline, error);
}
