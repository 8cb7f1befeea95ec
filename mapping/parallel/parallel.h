/* The short form of a mapping: a parallel configuration gives only the numbers of data, tensor and pipeline
 * ranks, laid out as by Megatron-LM (Narayanan et al., SC 2021). It expands into an ordinary mapping. */
#pragma once

#include "mapping/mapping.h"

/* What is recomputed: nothing, the core of attention, or each block from its input. */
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

/* The configuration sets the micro-batches and the ZeRO stage, and `interleave` turns 1f1b into the
 * interleaved schedule. The rest comes from `run_settings`. Errors are put at `place`, which may be empty.
 * The mapping remembers the configuration, with its defaults filled in. */
struct mapping *parallel_expand(const struct parallel *parallel, const struct run_settings *run_settings,
                                const struct workload *workload, const struct platform *platform,
                                struct place place, struct arena *arena, struct error *error);

/* Returns the configuration that the mapping was expanded from; NULL if none, or if it was edited since. */
const struct parallel *parallel_of(const struct mapping *mapping);

/* For people: "data 6 x tensor 8 x pipeline 64, micro-batch 1, full recomputation". */
const char *parallel_text(const struct parallel *parallel, struct arena *arena);
