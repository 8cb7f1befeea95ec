/* Caches routes. A small platform uses a square array, which is fast enough for the search's inner loop. A
 * large one uses a hash table of pages, as most of its pairs may never be used. */
#include "sim/platform/routing/route.h"

#include <assert.h>
#include <math.h>

#include "sim/platform/routing/path.h"
#include "sim/platform/routing/router.h"

enum { MOST_SQUARE_NODES = 256, PAGE_ROUTES = 16 };

struct router {
    const struct topology *topology;
    struct path_finder *finder;
    const struct platform *original; /* NULL unless the routes follow those of another platform */
    const int *original_nodes,
        *own_nodes; /* by node: its number there, and back; NULL if they are the same */
    struct arena *arena;
    const struct route **square; /* NULL on a large platform */
    struct table page_numbers;
    LIST(const struct route **) pages; /* each has the routes from one node to a few consecutive ones */
    struct table multicast_numbers;    /* by the receivers and the source */
    route_list multicasts;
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

struct router *router_follow(const struct platform *copy, const struct platform *original,
                             struct arena *arena)
{
    struct router *router = router_create(topology_create(copy, arena), arena);
    router->original = original;
    return router;
}

void router_renumber(struct router *router, const int *original_nodes, const int *own_nodes)
{
    router->original_nodes = original_nodes;
    router->own_nodes = own_nodes;
}

const struct topology *router_topology(const struct router *router)
{
    return router->topology;
}

/* Sets the latency and the rates from the route's channels. A round trip is taken as twice the latency. */
static void measure_route(const struct platform *platform, struct route *route)
{
    double narrowest_bytes_per_s = INFINITY;
    double window_bytes = INFINITY;
    route->latency_s = 0;
    for (int hop = 0; hop < route->hop_count; hop++) {
        const struct link *link = channel_link(platform, route->channels[hop]);
        route->latency_s += link->latency_s;
        narrowest_bytes_per_s = fmin(narrowest_bytes_per_s, link->bytes_per_s);
        if (link->window_bytes > 0)
            window_bytes = fmin(window_bytes, (double)link->window_bytes);
    }
    route->window_bytes_per_s = route->latency_s > 0 ? window_bytes / (2 * route->latency_s) : INFINITY;
    route->bytes_per_s = fmin(narrowest_bytes_per_s, route->window_bytes_per_s);
}

static const struct route *make_route(struct router *router, int from, int_list arcs)
{
    const struct platform *platform = router->topology->platform;
    int *nodes = NEW_ARRAY(router->arena, int, 2 * (int64_t)arcs.count + 1);
    int *channels = &nodes[arcs.count + 1];
    struct route *route = NEW(router->arena, struct route);
    *route = (struct route){.hop_count = arcs.count, .channels = channels, .nodes = nodes};
    nodes[0] = from;
    for (int hop = 0; hop < arcs.count; hop++) {
        int arc = arcs.items[hop];
        const struct link *link = channel_link(platform, arc);
        nodes[hop + 1] = arc_head(platform, arc);
        channels[hop] = link->half_duplex ? arc - arc % 2 : arc;
    }
    measure_route(platform, route);
    return route;
}

/* Returns where the route between two nodes is kept. It holds NULL until the route is known. */
static const struct route **place_of(struct router *router, int from, int to)
{
    if (router->square)
        return &router->square[from * router->topology->platform->nodes.count + to];
    const int key[] = {from, to / PAGE_ROUTES};
    const int page = table_number(&router->page_numbers, router->arena, key, sizeof key);
    if (page == router->pages.count)
        PUSH(router->arena, &router->pages, NEW_ARRAY(router->arena, const struct route *, PAGE_ROUTES));
    return &router->pages.items[page][to % PAGE_ROUTES];
}

bool router_set_route(struct router *router, int_list arcs)
{
    const struct platform *platform = router->topology->platform;
    const int from = arc_tail(platform, arcs.items[0]);
    const struct route **place = place_of(router, from, arc_head(platform, arcs.items[arcs.count - 1]));
    if (*place)
        return false;
    *place = make_route(router, from, arcs);
    return true;
}

static const struct route *find_route(struct router *router, int from, int to)
{
    const int_list arcs = path_find(router->finder, from, to);
    return arcs.count > 0 || from == to ? make_route(router, from, arcs) : NULL;
}

static const struct route *follow_route(struct router *router, const struct route *original)
{
    if (!original)
        return NULL;
    struct route *route = COPY_ARRAY(router->arena, struct route, original, 1);
    measure_route(router->topology->platform, route);
    if (!router->own_nodes)
        return route;
    int *nodes = NEW_ARRAY(router->arena, int, route->hop_count + 1);
    for (int n = 0; n <= route->hop_count; n++)
        nodes[n] = router->own_nodes[original->nodes[n]];
    route->nodes = nodes;
    return route;
}

static const struct route *own_route(struct router *router, int from, int to)
{
    const struct route **place = place_of(router, from, to);
    if (!*place)
        *place = find_route(router, from, to);
    return *place;
}

const struct route *platform_route(const struct platform *platform, int from, int to)
{
    assert(from >= 0 && from < platform->nodes.count && to >= 0 && to < platform->nodes.count);
    struct router *router = platform->router;
    if (!router->original)
        return own_route(router, from, to);
    const struct route **place = place_of(router, from, to);
    const int *numbers = router->original_nodes;
    if (!*place)
        *place = follow_route(router, platform_route(router->original, numbers ? numbers[from] : from,
                                                     numbers ? numbers[to] : to));
    return *place;
}

static const struct route *join_routes(const struct platform *platform, int from, int_list receivers,
                                       struct arena *scratch)
{
    struct route *tree = NEW(platform->router->arena, struct route);
    *tree = (struct route){.bytes_per_s = INFINITY, .window_bytes_per_s = INFINITY};
    struct table crossed = {0};
    int_list channels = {0};
    EACH (receiver, receivers) {
        const struct route *branch = platform_route(platform, from, *receiver);
        tree->latency_s = fmax(tree->latency_s, branch->latency_s);
        tree->bytes_per_s = fmin(tree->bytes_per_s, branch->bytes_per_s);
        tree->window_bytes_per_s = fmin(tree->window_bytes_per_s, branch->window_bytes_per_s);
        for (int hop = 0; hop < branch->hop_count; hop++)
            if (table_add(&crossed, scratch, &branch->channels[hop], sizeof(int)))
                PUSH(scratch, &channels, branch->channels[hop]);
    }
    tree->hop_count = channels.count;
    tree->channels = int_list_copy(channels, platform->router->arena).items;
    return tree;
}

const struct route *platform_multicast_route(const struct platform *platform, int from, int_list receivers)
{
    struct router *router = platform->router;
    struct arena scratch = {0};
    int_list key = int_list_copy(receivers, &scratch);
    PUSH(&scratch, &key, from);
    const int number =
        table_number(&router->multicast_numbers, router->arena, key.items, (size_t)key.count * sizeof(int));
    if (number == router->multicasts.count)
        PUSH(router->arena, &router->multicasts, join_routes(platform, from, receivers, &scratch));
    arena_free(&scratch);
    return router->multicasts.items[number];
}
