/* Hands out the locks of tasks. A task takes all of its own at once, so locks cannot deadlock. */
#pragma once

#include "sim/base/heap.h"
#include "sim/engine/instances.h"

struct lock;

struct locks {
    const struct task_graph *graph;
    struct arena *arena;
    struct lock *items;
    entry_heap offers; /* locks whose first in line may be able to start */
};

struct locks locks_create(const struct program *program, struct arena *arena);

/* The entry's item is a slot that has become ready. */
void locks_request(struct locks *locks, struct heap_entry entry);

/* Looks at the first offer. Returns a slot that now holds its locks, or NULL. */
struct live_task *locks_grant(struct locks *locks, double instant_s);

/* `run` is the one that held them. */
void locks_release(struct locks *locks, const int *held, int run);
