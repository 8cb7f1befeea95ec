/* The router is the cache behind platform_route. This header is for code that builds or changes a
 * platform. */
#pragma once

#include "sim/platform/routing/route.h"
#include "sim/platform/routing/topology.h"

struct router *router_create(const struct topology *topology, struct arena *arena);

/* For a copy of `original` whose links differ only in bandwidth. Its routes take the original's paths. */
struct router *router_follow(const struct platform *copy, const struct platform *original,
                             struct arena *arena);

const struct topology *router_topology(const struct router *router);

/* Makes `arcs`, one or more, the route between their ends. Returns false if those already have one. */
bool router_set_route(struct router *router, int_list arcs);

/* For a router that follows a platform whose nodes have other numbers. It borrows both lists. */
void router_renumber(struct router *router, const int *original_nodes, const int *own_nodes);
