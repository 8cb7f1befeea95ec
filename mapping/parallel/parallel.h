/* The short form of the usual mapping: data, tensor and pipeline parallelism, laid out as by Megatron-LM
 * (Narayanan et al., SC 2021). It expands into an ordinary mapping. */
#pragma once

#include "mapping/mapping.h"

/* Nothing; the core of attention; or each block, from its input. */
enum recomputation { RECOMPUTE_NONE, RECOMPUTE_SELECTIVE, RECOMPUTE_FULL };

/* Indexed by its enum, and ends with NULL. */
extern const char *const recomputation_names[];

/* A count that is left 0 is 1, except that `data` then fills the platform. */
struct parallel {
    int64_t data, tensor, pipeline;
    int64_t micro_batch; /* samples that one data rank takes at a time */
    int64_t interleave;  /* stages on each pipeline rank */
    enum recomputation recompute;
    bool sequence; /* what lies between the tensor-parallel products is cut along the sequence */
    enum zero zero;
    const char *design; /* may be NULL where no accelerator offers a choice */
};

/* The plan gives the run_settings its micro-batches and ZeRO stage, and with `interleave` turns 1f1b into the
 * interleaved schedule; the rest is `run_settings`'s. Errors are put at `place`, which may be empty. The
 * mapping remembers the plan, with its defaults filled in. */
struct mapping *parallel_expand(const struct parallel *parallel, const struct run_settings *run_settings,
                                const struct workload *workload, const struct platform *platform,
                                struct place place, struct arena *arena, struct error *error);

/* The plan that the mapping was expanded from; NULL if there is none, or it has been changed since. */
const struct parallel *parallel_of(const struct mapping *mapping);

/* For people: "data 6 x tensor 8 x pipeline 64, micro-batch 1, full recomputation". */
const char *parallel_text(const struct parallel *parallel, struct arena *arena);
