/* Layers that are alike, as those of a repeated block are, so that a tile is worked out once for them all. */
#pragma once

#include "sim/workload/nest.h"

/* A number for each layer, from 0. Where two have the same, operand_region, view_source and tile_work give
 * the same for both, but for the work's `layer`. Their times may still differ: a design sees the layer. */
const int *workload_likeness(const struct workload *workload, struct arena *arena);

/* If so, every design takes as long over both. */
bool works_equal(const struct work *a, const struct work *b);
