/* Queues tasks for locks. A task waits at one lock, and moves to another if it finds that one taken. */
#include "sim/engine/locks.h"

struct lock {
    entry_heap line;
    int last_run;
    bool is_taken;
};

struct locks locks_create(const struct program *program, struct arena *arena)
{
    const int count = program->platform->accelerator_count * LOCK_KIND_COUNT;
    return (struct locks){program->graph, arena, NEW_ARRAY(arena, struct lock, count)};
}

static const int *wanted_by(const struct locks *locks, const struct live_task *live)
{
    return locks->graph->tasks.items[live->run.task].locks;
}

static bool can_serve(const struct lock *lock)
{
    return !lock->is_taken && lock->line.count > 0;
}

static void offer(struct locks *locks, struct lock *lock)
{
    if (can_serve(lock))
        heap_push(&locks->offers, locks->arena,
                  (struct heap_entry){lock->line.items[0].key, lock->line.items[0].tie, lock});
}

void locks_request(struct locks *locks, struct heap_entry entry)
{
    struct lock *lock = &locks->items[*wanted_by(locks, entry.item)];
    heap_push(&lock->line, locks->arena, entry);
    offer(locks, lock);
}

/* An offer is ignored if its lock has been taken, or has got another first task, since it was made. */
struct live_task *locks_grant(struct locks *locks, double instant_s)
{
    const struct heap_entry offered = heap_pop(&locks->offers);
    struct lock *lock = offered.item;
    if (!can_serve(lock) || lock->line.items[0].tie != offered.tie)
        return NULL;
    const struct heap_entry entry = heap_pop(&lock->line);
    struct live_task *live = entry.item;
    for (const int *wanted = wanted_by(locks, live); *wanted != NONE; wanted++) {
        if (locks->items[*wanted].is_taken) {
            heap_push(&locks->items[*wanted].line, locks->arena, entry);
            offer(locks, lock);
            return NULL;
        }
    }
    for (const int *wanted = wanted_by(locks, live); *wanted != NONE; wanted++)
        locks->items[*wanted].is_taken = true;
    if (live->run.ready_s < instant_s)
        live->run.cause = lock->last_run;
    return live;
}

void locks_release(struct locks *locks, const int *held, int run)
{
    for (; *held != NONE; held++) {
        struct lock *lock = &locks->items[*held];
        lock->is_taken = false;
        lock->last_run = run;
        offer(locks, lock);
    }
}
