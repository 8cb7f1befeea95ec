/* A task graph made ready for replay on one platform: indexed, routed and checked against the limits.
 * It does not change during a replay. */
#pragma once

#include "sim/engine/replay.h"
#include "sim/tasks/collectives/script.h"

/* What identical collectives share. */
struct routed_script {
    struct script script;
    const struct route **routes; /* by stream */
    int *first_wait;             /* by stream, and one more: where its waits start in the script */
    int_list *followers;         /* by stream: the waits whose `before` it is */
    int64_t messages;
    int64_t bytes; /* NONE if they overflow */
};

/* One accelerator's way through one order. */
struct device_order {
    int accelerator;
    const struct order *order;
};

struct task_facts {
    int position;     /* among the tasks of its block */
    int device_order; /* of a compute task that has turns */
    union {
        const int *turns;          /* compute: by instance, its turn in the order; NULL if it has none */
        const struct route *route; /* transfer */
        int script;                /* collective */
    };
};

struct program {
    const struct task_graph *graph;
    const struct platform *platform;
    struct replay_options options; /* never with DETAIL_AUTO */
    struct dependency_index waits;
    int *first_follower; /* by task, and one more: where its followers start */
    int *followers;      /* indices in `waits`, grouped by `before` */
    struct task_facts *facts;
    int_list *block_tasks;
    LIST(struct routed_script) scripts;
    LIST(const struct route *) routes; /* each once: those that carry bytes */
    struct table route_indices;
    LIST(struct device_order) device_orders;
    struct table turn_sizes;
    int64_t run_count;
    int64_t traffic_bytes;
};

bool program_prepare(struct program *program, const struct task_graph *graph, const struct platform *platform,
                     const struct replay_options *options, struct arena *arena, struct error *error);

/* For a program derived from a prepared one, whose routes cannot be found again from its tasks. Given the
 * graph, the platform, the options, each transfer's route, each collective's pattern, and each pattern's
 * script and routes, fills in the rest but for `traffic_bytes`. */
void program_index(struct program *program, struct arena *arena);

/* For the program that is replayed in the end, after any shortcut. */
bool program_check_size(const struct program *program, struct error *error);

/* Where a route that carries bytes stands in `routes`. */
int program_route_index(const struct program *program, const struct route *route);

/* How many compute tasks an accelerator that has an order runs in one instance of a block. */
int program_turn_size(const struct program *program, int accelerator, int block);
