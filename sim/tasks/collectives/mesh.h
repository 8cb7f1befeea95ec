/* Rings over the links that join members directly. */
#pragma once

#include "sim/tasks/collectives/script.h"

enum { MOST_RINGS = 32 };

/* Rings through all the members, one after another, as positions among them. No two use the same direction of
 * a link, unless it is wide enough for both. Empty if none is found. */
int_list mesh_find_rings(const struct collective *collective, const struct platform *platform,
                         struct arena *arena);
