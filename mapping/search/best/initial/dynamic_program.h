/* Builds mappings by dynamic programming on the estimate, over the options on the units' shortlists. */
#pragma once

#include "mapping/search/best/subproblem.h"

/* Returns a solution with its shortlists and designs, but no choices yet. */
struct solution solution_unsolved(struct subproblem *subproblem, int_list pool,
                                  const struct pricing *pricing);

/* Returns the mapping with the least sum of times and prices, in which every unit may use all of `pool`. */
struct solution solution_in_pool(struct subproblem *subproblem, int_list pool, const struct pricing *pricing);

/* The same, but on the shortlists of another solution, which were made for other prices. */
struct solution solution_repriced(const struct solution *solution, const struct pricing *pricing);

/* Returns up to `count` alternatives to the solution: the best mappings on its shortlists if the estimate is
 * wrong in various ways. Each is consistent from layer to layer, as few random changes are. */
selection_list solution_alternatives(const struct solution *solution, const struct pricing *pricing,
                                     int count);

/* Returns variants of the solution in which the branches of forks run side by side. */
solution_list solutions_side_by_side(struct solution solution, const struct pricing *pricing);
