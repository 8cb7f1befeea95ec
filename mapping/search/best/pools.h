/* The sets that a search considers within a pool of accelerators, and the designs that it gives them. */
#pragma once

#include "mapping/search/clusters.h"
#include "mapping/search/method.h"

/* Numbers of sets, each once. `pool` is rising. A small pool gives all its subsets; a larger one its
 * clusters, its accelerators of each design, and its first few, by position and by speed. */
int_list pool_sets(struct search *search, cluster_list clusters, int_list pool, const int *designs,
                   struct arena *arena);
