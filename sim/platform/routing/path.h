/* The search for a route, at a cost that follows the neighbourhood of its ends and not the whole platform. */
#pragma once

#include "sim/platform/routing/topology.h"

struct path_finder;

struct path_finder *path_finder_create(const struct topology *topology, struct arena *arena);

/* The arcs from one node to another, by the rules of route.h; none if there is no way. They last until the
 * next call. */
int_list path_find(struct path_finder *finder, int from, int to);
