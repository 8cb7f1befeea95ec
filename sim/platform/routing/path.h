/* Searches for a route. The cost grows with the neighbourhood of its ends, not with the whole platform. */
#pragma once

#include "sim/platform/routing/topology.h"

struct path_finder;

struct path_finder *path_finder_create(const struct topology *topology, struct arena *arena);

/* Returns the arcs from one node to another, by the rules of route.h, or none if there is no way. They are
 * valid until the next call. */
int_list path_find(struct path_finder *finder, int from, int to);
