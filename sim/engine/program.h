/* A program is a task graph made ready for replay on one platform: indexed, routed and checked against the
 * limits. It does not change during a replay. */
#pragma once

#include "sim/engine/replay.h"
#include "sim/tasks/collectives/script.h"

/* A collective's script with its routes and indices. Identical collectives share one. */
struct routed_script {
    struct script script;
    const struct route **routes; /* by stream */
    int *first_wait;             /* by stream, plus an end: where its waits start in the script */
    int_list *followers;         /* by stream: the waits whose `before` it is */
    int64_t messages;
    int64_t bytes; /* NONE if the sum overflows */
};

/* One accelerator of one order. The dispatcher tracks the current turn of each such pair. */
struct device_order {
    int accelerator;
    const struct order *order;
};

struct task_facts {
    int position;     /* its index among the tasks of its block */
    int device_order; /* for a compute task with turns: an index in `device_orders` */
    union {
        const int *turns;          /* compute: the turn of each instance; NULL if it is in no order */
        const struct route *route; /* transfer */
        int script;                /* collective: an index in `scripts` */
    };
};

struct program {
    const struct task_graph *graph;
    const struct platform *platform;
    struct replay_options options; /* never with DETAIL_AUTO */
    struct dependency_index waits;
    int *first_follower; /* by task, plus an end: where its followers start */
    int *followers;      /* indices in `waits`, grouped by `before` */
    struct task_facts *facts;
    int_list *block_tasks;
    LIST(struct routed_script) scripts;
    LIST(struct device_order) device_orders;
    struct table turn_sizes;
    int64_t run_count;
    int64_t traffic_bytes;

    /* For a replay in two parts; see reduce/split.h. `pauses_before` is NULL, or by task. The replay pauses
     * when one of those tasks is about to end its last instance. Its timeline then ends there, and lists the
     * runs that are left, with NaN for times not yet known. There is no list if it found no moment to pause,
     * or too many are left. */
    const bool *pauses_before;
    int64_t most_runs_left;
    double counts_from_s; /* the use of accelerators and channels before this is not counted */
};

bool program_prepare(struct program *program, const struct task_graph *graph, const struct platform *platform,
                     const struct replay_options *options, struct arena *arena, struct error *error);

/* Builds the indices of a program whose routes are given, as those of a reduced program are. The caller fills
 * in the graph, platform and options, each transfer's route, and each collective's script and routes. This
 * function fills in the rest, except `traffic_bytes`. */
void program_index(struct program *program, struct arena *arena);

/* Makes a program of a graph whose tasks come from the graph of `source`, with the same routes and scripts.
 */
struct program program_derive(const struct program *source, const struct task_graph *graph,
                              struct arena *arena);

/* Checks the numbers of runs that are replayed and kept. Call it on the program that is really replayed,
 * after any reduction. */
bool program_check_size(const struct program *program, int64_t kept_count, struct error *error);

/* Counts the messages of all runs of collectives. A folded stream counts as one. */
double program_message_count(const struct program *program);

/* Returns how many compute tasks an accelerator with an order runs in one instance of a block. */
int program_turn_size(const struct program *program, int accelerator, int block);
