/* Chooses how many accelerators take each design, and where they sit. */
#pragma once

#include "mapping/search/best/subproblem.h"
#include "mapping/search/designs.h"

/* Outlines at most `most_tried` assignments of designs, beside those with one design for all. Returns these
 * latter, and the best placements of the best mixes. */
design_assignments promising_mixes(struct subproblem *subproblem, int most_tried);

/* Says whether both give each design to equally many accelerators. */
bool have_same_mix(const struct platform *platform, const int *a, const int *b);
