/* The dispatcher's state, shared by the files that make it up. Back ends do not see it. */
#pragma once

#include "sim/base/heap.h"
#include "sim/engine/dispatcher.h"
#include "sim/engine/instances.h"
#include "sim/engine/locks.h"
#include "sim/engine/usage.h"

/* A collective under way. */
struct exchange;

/* A job, and what it is for. */
struct errand {
    struct job job; /* first, so that a job leads back to its errand */
    struct slot *slot;
    struct exchange *exchange; /* NULL unless it is part of a collective */
    int stream;
    bool is_gate; /* it carries nothing, and its end meets one wait of a folded stream */
    struct errand *next;
};

struct errand_queue {
    struct errand *first, *last;
};

struct accelerator_state {
    entry_heap ready; /* slots, by the instant at which they became ready and then in graph order */
    int last_run;
    bool busy;
    bool touched; /* it is on the list of those to look at before the instant ends */
};

struct lane_state {
    entry_heap held; /* slots that are ready ahead of their turn, by turn */
    int turn, left_in_turn;
};

struct dispatcher {
    const struct program *program;
    struct arena *arena;
    double now_s;
    double instant_s; /* when the present instant began */
    struct instances instances;
    struct usage usage;
    struct accelerator_state *accelerators;
    struct lane_state *lanes;
    struct locks locks;
    int_list touched;
    entry_heap timeless; /* compute slots that take no time and were first in line, in graph order */
    struct errand_queue to_start, ended;
    struct errand *spare_errands;
    struct exchange **spare_exchanges; /* by pattern */
    struct run *runs;                  /* NULL unless they are kept */
    int run_count;
    LIST(struct flow_record) flows; /* if they are kept */
    int64_t ended_bytes;
    double latency_s;
    bool is_cut_off; /* by the end of the last task */
};

/* Hands out a copy of `errand`, or ends it within this instant if it takes no time. */
void dispatcher_launch(struct dispatcher *dispatcher, struct errand errand);

/* These two return whether the collective is over. */
bool exchange_start(struct dispatcher *dispatcher, struct slot *slot);
bool exchange_continue(struct dispatcher *dispatcher, const struct errand *ended);

/* Says who waits for what, when tasks are left and none can start. */
void deadlock_describe(const struct dispatcher *dispatcher, struct error *error);
