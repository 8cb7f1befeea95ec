/* State and helpers that the files of the lowering share. One micro-batch of each group is emitted, into a
 * block of tasks for each stage and direction. A block repeats once for each micro-batch of its group. */
#pragma once

#include "mapping/lower/lower.h"
#include "mapping/memory/buffers.h"

/* An accelerator's last two tasks with MACs, the later first. Of a unit of several layers, only the last
 * counts. */
struct recent {
    int tasks[2];
    int unit; /* of the later: see unit_visit */
};

/* A task that makes part of a weight's gradient. */
struct contribution {
    int task;
    int accelerator;
    struct region region;
};

typedef LIST(struct contribution) contribution_list;

/* Weights that the same accelerators hold, and that go through collectives together. */
struct bucket {
    int_list members;
    int team; /* buckets with the same members have the same number */
    access_list contents;
    int64_t weight_bytes;
    int_list reductions; /* the tasks that add up its gradients */
};

struct weight_gather {
    int task;
    int_list members;
};

typedef LIST(struct weight_gather) weight_gather_list;

/* An accelerator loads one tensor at a time. Prefetched weights have a queue of their own. */
struct load_queue {
    int first, last; /* tasks, or NONE */
};

enum { LOAD_QUEUE_COUNT = 2 };

struct room;

struct lowering {
    const struct mapping *mapping;
    struct lowered *lowered;
    contribution_list *contributions; /* by tensor: of this group, or in the update of both */
    LIST(struct bucket) buckets;      /* in the order in which they fill */
    int team_count;
    weight_gather_list *weight_gathers; /* by tensor: those that last brought it */
    struct arena *arena;                /* for what the graph and the origins point at */
    struct arena tables;                /* for what only the lowering needs */
    struct arena scratch;

    /* Where tasks are being added. */
    const struct plan *plan;
    const struct workload *workload;
    int group;
    enum pass pass;
    int block;
    int entered_unit;          /* see unit_visit */
    struct room *room;         /* NULL unless tasks wait for room in memory */
    const struct work **works; /* by prototype layer, shard and phase; NULL until asked for */

    /* The tasks of this micro-batch group so far. Recomputation replaces them. */
    int **computed;                 /* by layer and shard: its last compute task */
    int **finished;                 /* by layer and shard: the task after which it holds its output */
    int **moved;                    /* by tensor and move; NONE for what needs no transfer */
    int **gathered;                 /* by tensor and gather */
    int_list **turn_moves;          /* by tensor and its producer's turn: the moves that can then start */
    struct load_queue *load_queues; /* by accelerator, then queue */
    struct recent *recent;          /* by accelerator */
};

/* tasks.c */

/* Returns the block of a stage's visits in one direction. With one micro-batch, or tasks that wait for
 * room, each group has one block. */
int visit_block(const struct lowering *lowering, int group, int stage, bool is_backward);

/* Returns a number for the layer's unit in this direction and group. */
int unit_visit(const struct lowering *lowering, int layer);

static inline const struct origin *origin_at(const struct lowering *lowering, int task)
{
    return &lowering->lowered->origins.items[lowering->lowered->graph->tasks.items[task].origin];
}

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

/* Adds a dependency within a micro-batch or, between one and the update, for all of them. `before` may be
 * NONE. */
void wait_for(struct lowering *lowering, int task, int before);

/* Returns the task, or NONE if it is in another block, where a needless wait could defy the schedule. */
int in_this_block(const struct lowering *lowering, int task);

int *no_tasks(struct lowering *lowering, int count);
int_list team_accelerators(struct lowering *lowering, const struct placement *placement, int_list team);

/* exchange.c */

enum exchange_form {
    EXCHANGE_PLAIN,
    EXCHANGE_INTO_PRODUCT,   /* a gate and then the collective, so that leads can start with it */
    EXCHANGE_OUT_OF_PRODUCT, /* it starts after its members' leads, and ends after their shards */
    EXCHANGE_ROUTED,         /* by all-to-all, to or from the experts of the origin's layer */
    EXCHANGE_GROUPED,        /* within ZeRO's groups, and then across them */
};

/* The tasks of a collective: `start` must wait for what it needs, and others wait for `end`. */
struct exchange {
    int start, end;
    bool follows_leads;
};

struct exchange add_exchange(struct lowering *lowering, enum exchange_form form, enum collective_kind kind,
                             int_list members, int64_t bytes, struct origin origin);

/* Makes the collective wait for the result of a task, which may be NONE. */
void exchange_wait_for_shard(struct lowering *lowering, struct exchange exchange, int shard_task);

/* leads.c */

/* How a layer overlaps its collectives in this pass. */
struct lead {
    double share;                           /* of a shard's time; 0 if it has no lead */
    enum exchange_form on_input, on_output; /* of the collectives on those tensors, or on their gradients */
};

struct lead lead_of(const struct lowering *lowering, int layer);

/* Makes the last task a lead, and returns a new task for the rest of its shard. The task's dependencies are
 * those from `first_wait` on. */
int split_off_lead(struct lowering *lowering, int task, int first_wait, double share);

/* names.c */

void name_tasks(struct lowered *lowered, struct arena *arena);

/* moves.c */

/* Emits what one turn of the tensor's producer makes possible. An input or a weight has only turn 0. */
void emit_traffic(struct lowering *lowering, int tensor, int turn);

/* Makes `task` wait for all that meets one of the tensor's demands. */
void wait_for_demand(struct lowering *lowering, int task, int tensor, int index);

/* Says whether this pass meets the demand. While recomputing, only the readers in the same segment count. */
bool is_wanted(const struct lowering *lowering, int tensor, const struct demand *demand);

/* Returns the form of a gather in this pass, or of the reduce-scatter that mirrors it. */
enum exchange_form gather_form(const struct lowering *lowering, const struct tensor_traffic *traffic,
                               const struct gather *gather);

struct origin gather_origin(struct lowering *lowering, enum origin_kind kind, int tensor,
                            const struct gather *gather);

/* forward.c */

/* `awaited` lists, for each shard of the layer, what it waits for beside its inputs. emit_shards returns the
 * last task of each shard of the turn; emit_step goes on to the reduction and the traffic of the output. */
int *emit_shards(struct lowering *lowering, struct step step, int_list *awaited);
void emit_step(struct lowering *lowering, struct step step, int_list *awaited);

enum exchange_form reduction_form(const struct lowering *lowering, int layer);
struct origin reduction_origin(struct lowering *lowering, enum origin_kind kind, int layer, int_list team);

/* loads.c */

void reset_load_queues(struct lowering *lowering);

/* Adds to `awaited`, by shard, the step's loads. */
void emit_loads(struct lowering *lowering, struct step step, int_list *awaited);

/* Makes the loads of each micro-batch queue behind those of the one before. */
void chain_load_queues(struct lowering *lowering);

/* room.c. These do nothing unless the plan waits for room. */

/* Call these before a group's first task, before each of its steps, and after its last task. */
void room_begin(struct lowering *lowering);
void room_reach_step(struct lowering *lowering, int step);
void room_end(struct lowering *lowering);

/* Return the step that buffers.h gives for a move or a load, or 0. */
int room_sent_by(const struct lowering *lowering, int tensor, int move);
int room_load_start(const struct lowering *lowering, int layer, int shard, int input);

/* `task` fills a buffer on the node that begins at this step. */
void wait_for_room(struct lowering *lowering, int task, int node, int step);

/* The node's buffers that end at this step or later are not free until `task` has ended. */
void hold_room(struct lowering *lowering, int task, int node, int step);

/* backward.c */

void emit_backward(struct lowering *lowering);

/* buckets.c */

/* One bucket for each team. It starts zeroed. */
struct open_buckets {
    LIST(struct bucket) buckets;
    struct table teams;
};

/* Adds part of a weight to the bucket of its holders, and returns that. */
struct bucket *bucket_add(struct lowering *lowering, struct open_buckets *open, int tensor,
                          const struct weight_part *part);

void list_buckets(struct lowering *lowering);

/* Emits the collectives that add up the gradients in `contributions`. */
void emit_buckets(struct lowering *lowering);

/* weight_gathers.c */

/* `updates` is by accelerator. If it is NULL, the gathers open the step, and stand for those that follow the
 * update of the step before. */
void emit_bucket_gathers(struct lowering *lowering, const int *updates);

/* Adds to `awaited` the all-gathers of the layer's weights. With ZeRO 3 it emits them first. */
void await_weights(struct lowering *lowering, int layer, int_list *awaited);

/* update.c */

void emit_update(struct lowering *lowering);

/* dispatch.c */

/* Lengthens the compute tasks that would wait for the host. */
void charge_dispatch(const struct lowering *lowering);

/* free_traffic.c. Says whether the move is a reshard within a set, and the conventions make those free. */
bool move_is_free(const struct plan *plan, int tensor, const struct move *move);
