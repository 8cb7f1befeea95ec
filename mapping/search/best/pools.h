/* Chooses which subsets of a pool of accelerators the default search considers as sets. */
#pragma once

#include "mapping/search/clusters.h"
#include "mapping/search/method.h"

/* Returns the estimator's numbers of the sets. `pool` is in ascending order. */
int_list pool_sets(struct search *search, cluster_list clusters, int_list pool, const int *designs,
                   struct arena *arena);
