/* Makes mappings that fit in memory by means of tiles. */
#pragma once

#include "mapping/search/best/initial/fit.h"

/* Returns the fastest few, or the nearest miss. It returns none if the search goes without tiles, or if
 * `untiled`, which solve_to_fit gave, shows that memory is ample. */
fitted_list solve_with_tiles(struct subproblem *subproblem, const int *designs, fitted_list untiled);
