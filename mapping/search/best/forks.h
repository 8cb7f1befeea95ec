/* Where a network runs as independent branches, and how to share the accelerators among them. */
#pragma once

#include "mapping/search/best/options.h"

/* Between two layers that every path passes through: two branches or more, each a list of units. */
typedef LIST(int_list) branch_list;
typedef LIST(branch_list) fork_list;

fork_list find_forks(const struct unit_graph *graph, struct arena *arena);

/* A pool of accelerators for each branch. The pools are disjoint, but branches may share one. */
typedef LIST(const int_list *) division_list;

/* The few divisions that promise most, the best first; none if taking the branches in turn promises far more.
 */
division_list divide_accelerators(const struct search *search, struct shortlister *shortlister,
                                  branch_list branches, const struct pricing *pricing, struct arena *arena);
