/* Caches routes. A small platform uses a square array, which is fast enough for the search's inner loop. A
 * large one uses a hash table, as few of all its pairs are ever used. */
#include "sim/platform/routing/route.h"

#include <assert.h>
#include <math.h>

#include "sim/platform/routing/path.h"
#include "sim/platform/routing/router.h"

enum { MOST_SQUARE_NODES = 256 };

struct router {
    const struct topology *topology;
    struct path_finder *finder;
    struct arena *arena;
    const struct route **square; /* NULL on a large platform */
    struct table pairs;          /* from two nodes to an index in `routes` */
    LIST(const struct route *) routes;
};

struct router *router_create(const struct topology *topology, struct arena *arena)
{
    int64_t node_count = topology->platform->nodes.count;
    struct router *router = NEW(arena, struct router);
    *router =
        (struct router){.topology = topology, .finder = path_finder_create(topology, arena), .arena = arena};
    if (node_count <= MOST_SQUARE_NODES)
        router->square = NEW_ARRAY(arena, const struct route *, node_count *node_count);
    return router;
}

const struct topology *router_topology(const struct router *router)
{
    return router->topology;
}

static const struct route *make_route(struct router *router, int from, int_list arcs)
{
    const struct platform *platform = router->topology->platform;
    int *nodes = NEW_ARRAY(router->arena, int, 2 * (int64_t)arcs.count + 1);
    int *channels = &nodes[arcs.count + 1];
    struct route *route = NEW(router->arena, struct route);
    *route = (struct route){
        .hop_count = arcs.count, .channels = channels, .nodes = nodes, .bytes_per_s = INFINITY};
    nodes[0] = from;
    for (int hop = 0; hop < arcs.count; hop++) {
        int arc = arcs.items[hop];
        const struct link *link = channel_link(platform, arc);
        nodes[hop + 1] = arc_head(platform, arc);
        channels[hop] = link->half_duplex ? arc - arc % 2 : arc;
        route->latency_s += link->latency_s;
        route->bytes_per_s = fmin(route->bytes_per_s, link->bytes_per_s);
    }
    return route;
}

static const struct route *recall(const struct platform *platform, int from, int to)
{
    const struct router *router = platform->router;
    if (router->square)
        return router->square[from * platform->nodes.count + to];
    const int pair[] = {from, to};
    int index = table_get(&router->pairs, pair, sizeof pair);
    return index == NONE ? NULL : router->routes.items[index];
}

static const struct route *remember(struct router *router, int from, int to, int_list arcs)
{
    const struct route *route = make_route(router, from, arcs);
    if (router->square) {
        router->square[from * router->topology->platform->nodes.count + to] = route;
        return route;
    }
    const int pair[] = {from, to};
    table_put(&router->pairs, router->arena, pair, sizeof pair, router->routes.count);
    PUSH(router->arena, &router->routes, route);
    return route;
}

bool router_set_route(struct router *router, int_list arcs)
{
    const struct platform *platform = router->topology->platform;
    int from = arc_tail(platform, arcs.items[0]);
    int to = arc_head(platform, arcs.items[arcs.count - 1]);
    if (recall(platform, from, to))
        return false;
    remember(router, from, to, arcs);
    return true;
}

const struct route *platform_route(const struct platform *platform, int from, int to)
{
    assert(from >= 0 && from < platform->nodes.count && to >= 0 && to < platform->nodes.count);
    const struct route *route = recall(platform, from, to);
    if (route)
        return route;
    int_list arcs = path_find(platform->router->finder, from, to);
    return arcs.count > 0 || from == to ? remember(platform->router, from, to, arcs) : NULL;
}
