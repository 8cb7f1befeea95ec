/* Lowering turns a plan into a task graph of compute, transfer and collective tasks. Each task has an origin,
 * which says what it stands for in the mapping. The checker and the reports read the origins. */
#pragma once

#include "mapping/plan/plan.h"
#include "sim/tasks/graph.h"

enum origin_kind {
    ORIGIN_SHARD,      /* computes `tile` of `layer` on `accelerator`; a join where that takes no time */
    ORIGIN_MOVE,       /* a transfer of `data` or, if it has a `tile`, of the rows of it that this picks from
                          `input` */
    ORIGIN_GATHER,     /* an all-gather of `data`, to which each member brings its one of `parts` */
    ORIGIN_REDUCTION,  /* combines partial results of `data`, of which each member keeps its one of `parts` */
    ORIGIN_STATISTICS, /* exchanges the statistics of `layer` */
    ORIGIN_GATE,       /* a join, which only makes others wait */
    ORIGIN_GRADIENT_MOVE, /* a transfer of the gradient of `data`, to be added to the receiver's */
    ORIGIN_GRADIENT_RING, /* a collective on the gradient of `data`, with `parts` as above */
    ORIGIN_BUCKET,        /* adds up the gradients of the weights in `contents` */
    ORIGIN_UPDATE,        /* the optimizer's step on `accelerator` */
    ORIGIN_WEIGHTS,       /* an all-gather of the weights in `contents`, of which each member keeps a share */
    ORIGIN_LEAD,          /* the first part of the shard that is the next task; it overlaps a collective */
    ORIGIN_CARRIER,       /* a collective that does some of the work of another, whose task is then a join */
};

/* How long what a task brings stays on the accelerator. */
enum lifetime {
    LASTS_THE_STEP,
    LASTS_FORWARD,  /* the backward pass gathers it again */
    LASTS_ITS_PASS, /* it serves only `layer`, in this pass */
    LASTS_ITS_UNIT, /* it serves the unit of `layer`, in this direction */
};

enum pass { PASS_FORWARD, PASS_RECOMPUTE, PASS_BACKWARD, PASS_UPDATE };

typedef LIST(struct access) access_list;

struct origin {
    enum origin_kind kind;
    int layer; /* for a move or a gather, the first reader; NONE on the way to the host or a store */
    int accelerator;
    const struct tile *tile;
    struct access data;
    const struct region *parts;
    access_list contents;
    const struct collective *whole; /* of a join that ends carriers: the collective that they make up */
    enum lifetime lifetime;
    bool is_routed;     /* it carries only the tokens that the experts of `layer` pick */
    bool is_overlapped; /* a collective that runs beside a product */
    bool has_lead;
    bool is_free;       /* a reshard, or its gradient, that the platform's conventions do not charge */
    bool is_later_tile; /* of a shard that has begun, and so needs no launch */
    enum pass pass;
    int group; /* the micro-batch group; the update belongs to both */
    int input;
};

/* What an accelerator has before the run starts. */
struct holding {
    int accelerator;
    struct access data;
    int group;
};

struct lowered {
    const struct mapping *mapping;
    const struct staging *staging;
    struct task_graph *graph;    /* every task comes after those that it waits for */
    LIST(struct origin) origins; /* by task.origin */
    LIST(struct holding) holdings;
};

enum naming { TASKS_UNNAMED, TASKS_NAMED };

struct lowered *plan_lower(const struct plan *plan, enum naming naming, struct arena *arena);

/* Turns the traffic that the platform's conventions make free into joins. The graph would then no longer pass
 * the checker. */
void lowered_free_traffic(const struct lowered *lowered);
