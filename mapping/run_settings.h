/* How a batch goes through a mapping: whole or in micro-batches, for inference or for a training step. */
#pragma once

#include "sim/tasks/collectives/collective.h"

enum mode { MODE_INFERENCE, MODE_TRAINING };
enum optimizer { OPTIMIZER_ADAM, OPTIMIZER_MOMENTUM, OPTIMIZER_SGD };

/* ZeRO's stages: what is sharded among the holders of the same weights. Each includes those before it. */
enum zero { ZERO_NONE, ZERO_OPTIMIZER, ZERO_GRADIENTS, ZERO_WEIGHTS };

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const mode_names[];
extern const char *const optimizer_names[];

enum { MICROBATCH_LIMIT = 100000 };

struct run_settings {
    enum mode mode;
    int microbatches;
    const struct collective_algorithm *algorithm; /* used for the collectives it supports; NULL: rings */
    /* The rest matter only in training. */
    const struct schedule *schedule;
    enum optimizer optimizer;
    enum zero zero;
    int64_t zero_group;   /* the most holders of a weight among which ZeRO partitions it; 0 for all */
    int64_t bucket_bytes; /* gradients are reduced together until they reach this */
    const struct dtype *gradient_dtype; /* of the weights' gradients; NULL: the workload's */
};

/* Returns the defaults of a mapping file: inference, on the whole batch at once, and the stack's habits. */
struct run_settings run_settings_default(const struct stack *stack);

/* Returns how many consecutive holders of a weight partition it among them. That divides `holders`. */
int zero_group_size(const struct run_settings *run_settings, int holders);
