/* The 0-1 knapsack in which an item is worth its size. */
#pragma once

#include "sim/base/arena.h"

/* Says which items fill most of `capacity`. Sizes are counted in units of their greatest common divisor, or
 * rounded up to 65,536ths of the capacity if those are coarser. */
const bool *knapsack_fill(const int64_t *sizes, int count, int64_t capacity, struct arena *arena);
