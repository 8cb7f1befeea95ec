/* The figures of a platform have ranges: wide enough for any machine, and narrow enough that every time, cost
 * and energy that follows from them is finite. */
#pragma once

#include "sim/io/keys.h"

#define LONGEST_FIGURE_S 1e6

/* As keys_read_several, and refuses a figure outside the range of its type. */
bool figures_read(const struct setting *entry, const struct key_target *targets, int target_count,
                  struct arena *arena, struct error *error);
