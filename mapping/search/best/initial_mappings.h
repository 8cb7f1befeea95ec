/* Computes initial mappings in worker processes. They run in parallel, and the caches that they fill end with
 * them, so the main process, which forks for every replay, stays small. */
#pragma once

#include "mapping/search/best/moves.h"

typedef LIST(struct solution) solution_list;

struct initial_batch {
    struct search *search;
    int item_count;
    const void *context;
    /* Runs in a worker, and may count estimates. Its result must not depend on which items ran before. */
    solution_list (*run)(const void *context, int item, int *estimate_count);
};

/* Appends the mappings of all items, in order. Their shortlists have `ranked`, but no `options`. */
bool initial_mappings_make(const struct initial_batch *initial, solution_list *initial_mappings,
                           struct error *error);

typedef LIST(struct pricing) pricing_list;

/* Computes in advance the shortlists that the mappings will need, one kind of unit to a work item, so that
 * even one mapping keeps all workers busy. It changes no result, and does nothing with one worker. */
bool shortlists_prepare(const struct search *search, struct shortlister *shortlister, int_list pool,
                        pricing_list pricings, struct error *error);
