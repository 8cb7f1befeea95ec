/* Reads a platform's figures, such as rates and times, and holds them to ranges. These are wide enough for
 * any machine, and narrow enough that every time, cost and energy that follows from them is finite. */
#pragma once

#include "sim/io/keys.h"

#define LONGEST_FIGURE_S 1e6
#define LARGEST_FIGURE 1e30

/* Works as keys_read_several does, and also refuses a figure outside the range of its type. */
bool figures_read(const struct setting *entry, const struct key_target *targets, int target_count,
                  struct arena *arena, struct error *error);
