/* Chooses which subsets of a pool of accelerators the default search considers as sets. */
#pragma once

#include "mapping/search/method.h"
#include "sim/platform/clusters.h"

/* What the sets of any pool are made from. It depends on the platform and on the sizes of the layers. */
struct set_rules {
    int_list all; /* every accelerator, in ascending order */
    cluster_list clusters;
    /* Each lists all the accelerators, so that any number of its first ones lie close together. The first is
     * the platform's own order. */
    LIST(int_list) orders;
    const bool *is_useful_size; /* by number of accelerators */
};

struct set_rules set_rules_of(const struct search *search, struct arena *arena);

/* Returns the estimator's numbers of the sets. `pool` is in ascending order. */
int_list pool_sets(const struct search *search, const struct set_rules *rules, int_list pool,
                   const int *designs, struct arena *arena);
