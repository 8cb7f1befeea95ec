/* Hands out the locks of tasks. A task takes all of its own at once, so locks cannot deadlock. */
#pragma once

#include "sim/base/heap.h"
#include "sim/engine/instances.h"

struct lock;

struct locks {
    const struct task_graph *graph;
    struct arena *arena;
    struct lock *items;
    entry_heap offers; /* the locks whose first waiting task may be able to start */
};

struct locks locks_create(const struct program *program, struct arena *arena);

/* Queues a ready task for its locks. The entry's item is its struct live_task. */
void locks_request(struct locks *locks, struct heap_entry entry);

/* Tries the first offer. Returns a task that now holds all its locks, or NULL. */
struct live_task *locks_grant(struct locks *locks, double instant_s);

/* `run` is the index of the run that held the locks. */
void locks_release(struct locks *locks, const int *held, int run);
