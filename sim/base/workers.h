/* Runs the items of a batch in worker processes: the candidates of a search, the points of a sweep, and so
 * on. SimGrid runs one simulation a process, so parallel work is forked, not threaded. A worker ignores
 * Ctrl-C and dies with its parent. */
#pragma once

#include "sim/base/arena.h"
#include "sim/base/monitor.h"

/* A message is what a worker sends back. It goes to another process, so its bytes hold no pointers. */
struct message {
    const void *bytes;
    int64_t size;
};

struct worker_result {
    bool done;              /* false if the batch was stopped before this item ended, or the item gave up */
    struct message message; /* aligned for any type */
    const struct error *error; /* NULL unless the item failed */
};

struct worker_batch {
    int item_count;
    int worker_count;
    void *context;
    /* Runs in a worker, which may run many items one after another. `arena` is cleared between them. */
    bool (*run)(void *context, int item, struct message *message, struct arena *arena, struct error *error);
    /* Optional. Runs in the parent as each item ends, in any order, and decides whether the batch fails.
     * Without it, the batch fails with the error of its first item that does. */
    bool (*take)(void *context, int item, const struct worker_result *result, struct error *error);
    struct monitor monitor;      /* stopping kills the items under way, and is no failure */
    const char *activity, *unit; /* for the monitor's progress; without them none is reported */
    bool drops_messages;         /* a message or an error then lasts only until `take` returns */
};

/* Returns one result for each item, in the items' order whatever the number of workers; or NULL if the batch
 * fails. An item whose worker was killed is tried once more. */
const struct worker_result *workers_run(const struct worker_batch *batch, struct arena *arena,
                                        struct error *error);

/* For `run` to call where it cannot return. It ends the worker at once, and leaves the item undone. */
_Noreturn void worker_give_up(void);

/* Returns the number of processors that this process may use. */
int workers_available(void);
