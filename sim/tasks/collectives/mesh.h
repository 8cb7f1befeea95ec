/* Finds rings over the links that join a collective's members directly, as in a mesh of NVLinks. */
#pragma once

#include "sim/tasks/collectives/script.h"

enum { MOST_RINGS = 32 };

/* Returns rings through all the members, one after another, as positions among the members. No two use the
 * same direction of a link, unless it is wide enough for both. The list is empty if none is found. */
int_list mesh_find_rings(const struct collective *collective, const struct platform *platform,
                         struct arena *arena);
