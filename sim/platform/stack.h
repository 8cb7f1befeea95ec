/* A stack is the software that drives the accelerators, such as a training framework. It states what is
 * fused, what overlaps and what is kept in memory, and has a few fitted costs. The hardware knows nothing of
 * it, so any stack goes with any platform. */
#pragma once

#include "sim/platform/designs/software.h"

/* Traffic that travels during compute. */
enum overlapped_traffic {
    OVERLAP_GRADIENTS,   /* their reduction, during the backward pass */
    OVERLAP_WEIGHTS,     /* the all-gather of ZeRO 1 and 2, during the next forward pass */
    OVERLAP_PREFETCH,    /* the all-gather of ZeRO 3, during the unit before */
    OVERLAP_ACTIVATIONS, /* the all-gathers and reduce-scatters of a product, during that product */
    OVERLAP_COUNT,
};

/* The layers whose weights ZeRO gathers together. With blocks, their gradients are reduced together too. */
enum weight_unit { WEIGHT_UNIT_LAYER, WEIGHT_UNIT_BLOCK };

enum stage_division { STAGES_EVEN, STAGES_BALANCED };

/* How well the stack predicts one table of measured steps. */
struct stack_check {
    const char *table, *design;
    int64_t run_count;
    double mean_error, median_error; /* NAN where it is not stated */
};

struct stack {
    const char *name;
    bool covers_inference; /* otherwise it applies only to training */
    struct software_costs costs;
    struct transformer_kernels kernels;
    bool overlaps[OVERLAP_COUNT];
    int64_t bucket_bytes;
    int64_t member_bucket_bytes; /* a bucket has at least this much for each accelerator that adds it up */
    enum weight_unit weight_unit;
    const struct dtype *gradient_dtype; /* NULL: the workload's */
    enum stage_division stages;
    bool regathers; /* a parallel plan's products drop the sequence that they gather, and gather it again */
    bool stops_recomputing_early; /* once it has all that the backward pass needs */
    int64_t logit_copies;    /* that the loss keeps beyond its layers' outputs, as when it works in fp32 */
    int64_t workspace_bytes; /* of libraries, on each accelerator that trains */
    double reserve;          /* what the allocator holds beyond the tensors, as a share of them */
    double headroom;         /* the share of the memory that a search leaves free */
    LIST(struct stack_check) checks;
};

/* The stack of a platform that names none. It costs nothing. */
const struct stack *stack_none(void);

/* Reads the key `stack` of a platform's settings, once platform_translate has put the file's keys there. */
const struct stack *stack_read(const struct setting *platform_root, struct arena *arena, struct error *error);

/* Says whether a key of a stack changes how a workload is read, and so cannot be overridden. */
bool stack_key_shapes_workload(const char *key);
