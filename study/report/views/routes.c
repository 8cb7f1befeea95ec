/* A large platform has too many routes to list, or even to find, so its overview takes destinations at even
 * steps, which reach every level of a hierarchy. The text leaves out a way back that mirrors the way there.
 */
#include "study/report/views/routes.h"

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "study/report/views/platform.h"

enum { MOST_ACCELERATORS_FOR_ALL_PAIRS = 10, SAMPLE_SIZE = 24 };

static struct route_list all_routes(const struct platform *platform, struct arena *arena)
{
    int_list ends = {0};
    for (int node = 0; node < platform->nodes.count; node++)
        if (platform->nodes.items[node].kind != NODE_SWITCH)
            PUSH(arena, &ends, node);
    struct route_list routes = {.choice = ROUTES_ALL};
    EACH (from, ends)
        EACH (to, ends)
            if (from != to)
                PUSH(arena, &routes, platform_route(platform, *from, *to));
    return routes;
}

struct route_list routes_overview(const struct platform *platform, struct arena *arena)
{
    if (platform->accelerator_count <= MOST_ACCELERATORS_FOR_ALL_PAIRS)
        return all_routes(platform, arena);
    struct route_list routes = {.choice = ROUTES_SAMPLE};
    int others = platform->accelerator_count - 1;
    int64_t count = min_int64(others, SAMPLE_SIZE);
    for (int64_t i = 0; i < count; i++)
        PUSH(arena, &routes, platform_route(platform, 0, 1 + (int)(i * (others - 1) / (count - 1))));
    if (platform->host != NONE)
        PUSH(arena, &routes, platform_route(platform, 0, platform->host));
    return routes;
}

static name_list route_names(const struct platform *platform, const struct route *route, struct arena *arena)
{
    name_list names = {0};
    for (int i = 0; i <= route->hop_count; i++)
        PUSH(arena, &names, platform->nodes.items[route->nodes[i]].name);
    return names;
}

static bool is_mirrored(const struct platform *platform, const struct route *route)
{
    int hops = route->hop_count;
    const struct route *back = platform_route(platform, route->nodes[hops], route->nodes[0]);
    if (back->hop_count != hops)
        return false;
    for (int i = 0; i < hops; i++)
        if (channel_link(platform, route->channels[i]) !=
            channel_link(platform, back->channels[hops - 1 - i]))
            return false;
    return true;
}

void report_routes(const struct page *page, const struct platform *platform, const struct route_list *routes)
{
    struct arena *arena = page->arena;
    struct grid grid = GRID(page, "Route", ">Hops", ">Latency", "Bottleneck");
    EACH (item, *routes) {
        const struct route *route = *item;
        bool both_ways = routes->choice == ROUTES_ALL && is_mirrored(platform, route);
        if (both_ways && route->nodes[0] > route->nodes[route->hop_count])
            continue;
        GRID_ROW(&grid, names_join(route_names(platform, route, arena), both_ways ? " <-> " : " -> ", arena),
                 count_text(route->hop_count).text, time_text(route->latency_s).text,
                 route->hop_count > 0 ? bandwidth_text(route->bytes_per_s, arena) : "none");
    }
    if (grid.rows.count == 0)
        return;
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
    if (routes->choice == ROUTES_SAMPLE)
        page_line(page, "These are a sample; --route A,B shows any other.");
}

void record_routes(struct record root, const struct platform *platform, const struct route_list *routes)
{
    struct record array = record_array(root, "routes");
    EACH (item, *routes) {
        const struct route *route = *item;
        struct record entry = record_object(array, NULL);
        record_text(entry, "from", platform->nodes.items[route->nodes[0]].name);
        record_text(entry, "to", platform->nodes.items[route->nodes[route->hop_count]].name);
        record_names(entry, "nodes", route_names(platform, route, root.arena));
        record_real(entry, "latency_s", route->latency_s);
        record_real(entry, "bytes_per_s", route->bytes_per_s);
    }
    record_bool(root, "all_routes", routes->choice == ROUTES_ALL);
}
