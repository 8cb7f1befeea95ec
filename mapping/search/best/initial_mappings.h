/* Computes initial mappings in worker processes. They run in parallel, and the caches that they fill end with
 * them, so the main process, which forks for every replay, stays small. */
#pragma once

#include "mapping/search/best/initial/fit.h"
#include "mapping/search/best/initial/starts.h"

struct initial_mapping {
    struct solution solution; /* its shortlists have `ranked`, but no `options` */
    struct footprint footprint;
    double estimate_s; /* see search_cost_s */
    double free_s;     /* the estimate of its start if memory were ample */
    struct start start;
};

typedef LIST(struct initial_mapping) initial_list;

/* Appends the mappings of all the starts, in order. An interruption may leave some out, or all. */
bool initial_mappings_make(const struct search *search, start_list starts, initial_list *mappings,
                           struct error *error);
