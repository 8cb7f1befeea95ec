/* State and helpers that the files of the lowering share. One micro-batch of each group is emitted, into a
 * block of tasks for each stage and direction. A block repeats once for each micro-batch of its group. */
#pragma once

#include "mapping/lower/lower.h"

/* An accelerator's last two tasks with MACs, the later first. */
struct recent {
    int tasks[2];
};

/* A task that makes part of a weight's gradient. */
struct contribution {
    int task;
    int accelerator;
    struct region region;
};

typedef LIST(struct contribution) contribution_list;

/* Gradients that the same accelerators add up in one collective. */
struct bucket {
    int_list members;
    access_list contents;
    int64_t weight_bytes;
    int task;
};

struct lowering {
    const struct mapping *mapping;
    struct lowered *lowered;
    contribution_list *contributions; /* by tensor: of this group, or in the update of both */
    LIST(struct bucket) buckets;      /* those emitted */
    struct arena *arena;              /* for what the graph and the origins point at */
    struct arena tables;              /* for what only the lowering needs */
    struct arena scratch;

    /* Where tasks are being added. */
    const struct plan *plan;
    const struct workload *workload;
    int group;
    enum pass pass;
    int block;
    const struct work **works; /* by prototype layer, shard and phase; NULL until asked for */

    /* The tasks of this micro-batch group so far. Recomputation replaces them. */
    int **computed;        /* by layer and shard: its last compute task */
    int **finished;        /* by layer and shard: the task after which it holds its output */
    int **moved;           /* by tensor and move; NONE for what needs no transfer */
    int **gathered;        /* by tensor and gather */
    int *last_stream;      /* by accelerator */
    struct recent *recent; /* by accelerator */
};

/* tasks.c */

/* Returns the block of a stage's visits in one direction. With one micro-batch there is only block 0. */
int visit_block(const struct lowering *lowering, int group, int stage, bool is_backward);

/* Tasks now go to the block of the layer's stage in this pass. */
void enter_layer(struct lowering *lowering, int layer);

struct compute_cost {
    double time_s, energy_j;
};

/* Each returns the new task. Compute that takes no time, such as a fused activation, does not queue for its
 * accelerator. */
int add_compute(struct lowering *lowering, struct compute_cost cost, const struct origin *origin);
int add_transfer(struct lowering *lowering, int from, int to, const struct origin *origin);
int add_collective(struct lowering *lowering, enum collective_kind kind, int_list members, int64_t bytes,
                   const struct origin *origin);

/* Adds a transfer or, with multicast, gives one more receiver to an earlier one of `batch` that carries the
 * same data from the same node. A batch starts zeroed, and is for one tensor. Its transfers must not wait for
 * each other. */
int add_delivery(struct lowering *lowering, struct table *batch, int from, int to,
                 const struct origin *origin);

/* Adds a dependency within a micro-batch or, for the update, on all of them. `before` may be NONE. */
void wait_for(struct lowering *lowering, int task, int before);

/* Returns the task, or NONE if it is in another block, where a needless wait could defy the schedule. */
int in_this_block(const struct lowering *lowering, int task);

int *no_tasks(struct lowering *lowering, int count);
int_list team_accelerators(struct lowering *lowering, const struct placement *placement, int_list team);

/* names.c */

void name_tasks(struct lowered *lowered, struct arena *arena);

/* forward.c */

void emit_traffic(struct lowering *lowering, int tensor);

/* Makes `task` wait for all that meets one of the tensor's demands. */
void wait_for_demand(struct lowering *lowering, int task, int tensor, int index);

/* `awaited` lists, for each shard, what it waits for beside its inputs. emit_shards returns each one's last
 * task; emit_layer goes on to the reduction and the traffic of the output. */
int *emit_shards(struct lowering *lowering, int layer, int_list *awaited);
void emit_layer(struct lowering *lowering, int layer, int_list *awaited);

struct origin gather_origin(struct lowering *lowering, enum origin_kind kind, int tensor,
                            const struct gather *gather);
struct origin reduction_origin(struct lowering *lowering, enum origin_kind kind, int layer, int_list team);

/* loads.c */

/* Adds to `awaited`, by shard, the layer's loads from the store. */
void emit_loads(struct lowering *lowering, int layer, int_list *awaited);

/* backward.c */

void emit_backward(struct lowering *lowering);

/* weights.c */

/* With ZeRO 3: adds to `awaited` the all-gathers of the layer's weights. */
void emit_weight_gathers(struct lowering *lowering, int layer, int_list *awaited);

/* Emits the collectives that add up the gradients in `contributions`. */
void emit_buckets(struct lowering *lowering);
void emit_update(struct lowering *lowering);

/* dispatch.c */

/* Lengthens the compute tasks that would wait for the host. */
void charge_dispatch(const struct lowering *lowering);

/* free_traffic.c. Says whether the move is a reshard within a set, and the conventions make those free. */
bool move_is_free(const struct plan *plan, int tensor, const struct move *move);
