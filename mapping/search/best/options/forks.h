/* Finds forks, where a network runs as independent branches, and divides the accelerators among those. */
#pragma once

#include "mapping/search/best/options/options.h"

/* The two or more branches between two layers that every path passes through. Each is a list of units. */
typedef LIST(int_list) branch_list;
typedef LIST(branch_list) fork_list;

fork_list find_forks(const struct unit_graph *graph, struct arena *arena);

/* Returns how long before the last branch of each fork the branches end on average, summed over the forks. */
double branches_early_s(const struct unit_graph *graph, fork_list forks, const struct layer_times *layers);

/* A pool of accelerators for each branch. The pools are disjoint, but branches may share one. */
typedef LIST(const int_list *) division_list;

/* Returns the few most promising divisions, the best first; none if the branches do far better in turn. */
division_list divide_accelerators(struct shortlister *shortlister, int_list all, branch_list branches,
                                  const struct pricing *pricing, struct arena *arena);
