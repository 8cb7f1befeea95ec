/* The 0-1 knapsack in which an item is worth its size. */
#pragma once

#include "sim/base/arena.h"

/* Which of the items to take, so as to fill most of `capacity`. Sizes are counted in their greatest common
 * divisor; where the capacity holds over 65,536 of that, in 65,536ths of the capacity, rounded up. */
const bool *knapsack_fill(const int64_t *sizes, int count, int64_t capacity, struct arena *arena);
