/* Makes drafts in worker processes. They run side by side, and the tables that they fill die with them, so
 * the process that forks for every replay stays small. */
#pragma once

#include "mapping/search/best/moves.h"

typedef LIST(struct draft) draft_list;

struct drafting {
    struct search *search;
    int job_count;
    const void *context;
    /* Runs in a worker, and may count evaluations. Its drafts do not depend on which jobs ran before it. */
    draft_list (*run)(const void *context, int job);
};

/* Adds the drafts of all jobs, in the jobs' order. Their shortlists have no menus. */
bool drafting_run(const struct drafting *drafting, draft_list *drafts, struct error *error);

typedef LIST(struct pricing) pricing_list;

/* Makes ahead the shortlists that drafts will ask for, a kind of unit to a job, so that even one draft keeps
 * all workers busy. It changes no result, and does nothing where there is one worker. */
bool drafting_prepare(const struct search *search, struct shortlister *shortlister, int_list pool,
                      pricing_list pricings, struct error *error);
