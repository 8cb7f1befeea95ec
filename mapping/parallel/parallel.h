/* The short form of a mapping: a parallel configuration gives only the numbers of ranks of each
 * kind, laid out as by Megatron-LM (Narayanan et al., SC 2021). It expands into an ordinary mapping. */
#pragma once

#include "mapping/mapping.h"

/* What is recomputed: nothing, the core of attention, or each block from its input. */
enum recomputation { RECOMPUTE_NONE, RECOMPUTE_SELECTIVE, RECOMPUTE_FULL };

/* Indexed by its enum, and ends with NULL. */
extern const char *const recomputation_names[];

/* The blocks on a stage. `blocks` is 0 unless it is stated. */
struct stage_size {
    bool is_stated;
    int64_t blocks;
};

/* A count that is left 0 is 1, except that `data` then fills the platform. */
struct parallel {
    int64_t data, tensor, pipeline;
    int64_t micro_batch; /* samples that one data rank takes at a time */
    int64_t interleave;  /* stages on each pipeline rank */
    enum recomputation recompute;
    bool sequence; /* what lies between the tensor-parallel products is cut along the sequence */
    enum zero zero;
    const char *design; /* may be NULL where no accelerator offers a choice */
    int64_t context;    /* ranks that cut the sequence */
    int64_t expert;     /* ranks that share out the experts; they are some of the others */
    int64_t zero_group; /* as in the run settings; it stays 0 */
    struct stage_size first_stage, last_stage;
};

/* The configuration sets the micro-batches and ZeRO's stage and group, and `interleave` turns 1f1b into the
 * interleaved schedule. The rest comes from `run_settings`. Errors are put at `place`, which may be empty.
 * The mapping remembers the configuration, with its defaults filled in. */
struct mapping *parallel_expand(const struct parallel *parallel, const struct run_settings *run_settings,
                                const struct workload *workload, const struct platform *platform,
                                struct place place, struct arena *arena, struct error *error);

/* Returns the configuration that the mapping was expanded from; NULL if none, or if it was edited since. */
const struct parallel *parallel_of(const struct mapping *mapping);

/* For people: "data 6 x tensor 8 x pipeline 64, micro-batch 1, full recomputation". */
const char *parallel_text(const struct parallel *parallel, struct arena *arena);

static inline int64_t parallel_rank_count(const struct parallel *parallel)
{
    return parallel->data * parallel->context * parallel->tensor * parallel->pipeline;
}
