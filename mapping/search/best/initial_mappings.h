/* Makes drafts in worker processes. They run side by side, and the tables that they fill die with them, so
 * the process that forks for every replay stays small. */
#pragma once

#include "mapping/search/best/moves.h"

typedef LIST(struct solution) solution_list;

struct initial_batch {
    struct search *search;
    int item_count;
    const void *context;
    /* Runs in a worker, and may count evaluations. Its drafts do not depend on which jobs ran before it. */
    solution_list (*run)(const void *context, int item, int *estimate_count);
};

/* Adds the drafts of all jobs, in the jobs' order. Their shortlists have no menus. */
bool initial_mappings_make(const struct initial_batch *initial, solution_list *initial_mappings,
                           struct error *error);

typedef LIST(struct pricing) pricing_list;

/* Makes ahead the shortlists that drafts will ask for, a kind of unit to a job, so that even one draft keeps
 * all workers busy. It changes no result, and does nothing where there is one worker. */
bool shortlists_prepare(const struct search *search, struct shortlister *shortlister, int_list pool,
                        pricing_list pricings, struct error *error);
