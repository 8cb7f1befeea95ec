/* Lists all that takes memory in inference. Time is counted in the plan's steps. A buffer is so many bytes on
 * one node, from one step to another: a tensor lives from its producer's step to its last reader's. */
#pragma once

#include "mapping/plan/plan.h"

enum content {
    CONTENT_WEIGHTS,     /* resident */
    CONTENT_ACTIVATIONS, /* inputs and outputs too */
    CONTENT_TRANSIENT,   /* loads, shared shards in transit and partial sums */
};

struct buffer {
    int node;
    enum content content;
    int tensor;
    int64_t bytes;
    int first, last; /* steps */
    bool is_lasting; /* it stays from one micro-batch to the next */
};

struct buffers {
    LIST(struct buffer);
    int **sent_by;     /* by tensor and move: the step until which its holder keeps what it sends */
    int **load_starts; /* by layer, shard and input: the first step of a load's buffer */
};

struct buffers buffers_of_plan(const struct plan *plan, struct arena *arena);

/* Returns the step until which a shard's reduction may run. */
int shard_reduced_by(const struct plan *plan, int layer, int shard);

/* Says whether the shard loads this input early, into whatever memory is free. */
bool shard_prefetches(const struct plan *plan, int layer, int shard, int input);

/* By step: the numbers of the buffers that begin, and of those that end, at it. */
struct buffer_events {
    const int_list *begun, *ended;
};

struct buffer_events buffers_by_step(const struct buffers *buffers, int step_count, struct arena *arena);

/* prefetch.c */

/* A buffer that may begin earlier, and the entry of load_starts that goes with it. */
struct early_load {
    int buffer;
    int *start;
};

typedef LIST(struct early_load) early_load_list;

/* Moves the start of each load back as far as its node has room. The loads are in the order of their use. */
void prefetch_loads(const struct plan *plan, const struct buffers *buffers, early_load_list loads,
                    struct arena *scratch);
