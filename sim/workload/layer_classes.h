/* Finds layers that are alike, as those of a repeated block are, so a tile is worked out once for them
 * all. */
#pragma once

#include "sim/workload/nest.h"

/* Returns a number for each layer, from 0. For layers with equal numbers, operand_region, view_source and
 * tile_work give equal results, except the work's `layer`. Times may still differ, as a design sees that. */
const int *workload_layer_classes(const struct workload *workload, struct arena *arena);

/* Equal works take equally long on every design. */
bool works_equal(const struct work *a, const struct work *b);
