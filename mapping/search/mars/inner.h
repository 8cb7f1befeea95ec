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

/* Fills in the selection's choices for the run; its designs and earlier choices must be set. `reserve_bytes`
 * is memory to leave free on each accelerator. Each run is solved once, and remembered. */
void inner_level_solve(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                       const struct selection *selection);

/* For the final winner: solves the run afresh several times, and keeps what lowers the whole estimate. */
void inner_level_refine(struct inner_level *level, struct layer_run run, int64_t reserve_bytes,
                        const struct selection *selection);
