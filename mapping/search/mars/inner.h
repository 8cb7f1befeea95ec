/* The inner level of MARS: a genetic algorithm that picks the exclusive and shared shards of a run of layers
 * on one set. */
#pragma once

#include "mapping/search/method.h"

/* Consecutive units on one set. */
struct layer_run {
    int first, end;
    int set;
};

struct inner_level;

struct inner_level *inner_level_create(struct search *search);

/* Fills in the candidate's choices for the run; those before it, and the designs, are there. `reserve_bytes`
 * is memory to leave free on each accelerator. Each run is solved once, and remembered. */
void inner_level_solve(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                       const struct selection *selection);

/* Solves the run afresh several times, and keeps what lowers the estimate of the whole: for a winner. */
void inner_level_refine(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                        const struct selection *selection);
