/* A large platform has too many routes to list, or even to find. Its sample takes destinations at even steps,
 * which reach every level of a hierarchy. The text leaves out a way back that mirrors the way there. */
#include <string.h>

#include "sim/base/number.h"
#include "sim/platform/routing/route.h"
#include "study/problem.h"
#include "study/report/views/describe/platform.h"

enum { MOST_ACCELERATORS_FOR_ALL_PAIRS = 10, SAMPLE_SIZE = 24 };

static void add_all_routes(route_list *routes, const struct platform *platform, struct arena *arena)
{
    const struct node *nodes = platform->nodes.items;
    for (int from = 0; from < platform->nodes.count; from++)
        for (int to = 0; nodes[from].kind != NODE_SWITCH && to < platform->nodes.count; to++)
            if (from != to && nodes[to].kind != NODE_SWITCH)
                PUSH(arena, routes, platform_route(platform, from, to));
}

static void add_sample(route_list *routes, const struct platform *platform, struct arena *arena)
{
    const int others = platform->accelerator_count - 1;
    const int64_t count = min_int64(others, SAMPLE_SIZE);
    for (int64_t i = 0; i < count; i++)
        PUSH(arena, routes, platform_route(platform, 0, 1 + (int)(i * (others - 1) / (count - 1))));
    if (platform->host != NONE)
        PUSH(arena, routes, platform_route(platform, 0, platform->host));
}

static bool find_end(const struct platform *platform, const char *name, int *node, struct error *error)
{
    const struct place place = {OPTION("route")};
    return locate_node(platform, name, place, node, error) &&
           (platform->nodes.items[*node].kind != NODE_SWITCH ||
            FAIL_AT(error, place, "\"%s\" is a switch; name an accelerator or the host", name));
}

static bool add_asked(route_list *routes, const struct platform *platform, const char *ends,
                      struct arena *arena, struct error *error)
{
    const char *comma = strchr(ends, ',');
    int from = NONE;
    int to = NONE;
    if (!comma)
        return FAIL(error, ERROR_INPUT,
                    OPTION("route") " %s names one end; write both, as in " OPTION("route") " A,B", ends);
    if (!find_end(platform, arena_printf(arena, "%.*s", (int)(comma - ends), ends), &from, error) ||
        !find_end(platform, comma + 1 + strspn(comma + 1, " "), &to, error))
        return false;
    PUSH(arena, routes, platform_route(platform, from, to));
    return true;
}

static bool is_mirrored(const struct platform *platform, const struct route *route)
{
    const int hops = route->hop_count;
    const struct route *back = platform_route(platform, route->nodes[hops], route->nodes[0]);
    if (back->hop_count != hops)
        return false;
    for (int i = 0; i < hops; i++)
        if (channel_link(platform, route->channels[i]) !=
            channel_link(platform, back->channels[hops - 1 - i]))
            return false;
    return true;
}

static void fill_route(struct record *row, const struct platform *platform, const struct route *route,
                       bool both_ways)
{
    name_list names = {0};
    for (int i = 0; i <= route->hop_count; i++)
        PUSH(row->arena, &names, platform->nodes.items[route->nodes[i]].name);
    record_text(row, "from", NULL, platform->nodes.items[route->nodes[0]].name);
    record_text(row, "to", NULL, platform->nodes.items[route->nodes[route->hop_count]].name);
    record_names(row, "nodes", names);
    record_text(row, NULL, "Route", names_join(names, both_ways ? " <-> " : " -> ", row->arena));
    record_integer(row, NULL, "Hops", route->hop_count);
    record_figure(row, "latency_s", "Latency", UNIT_SECONDS, route->latency_s);
    record_real(row, "bytes_per_s", route->bytes_per_s);
    record_text(row, NULL, "Bottleneck",
                route->hop_count > 0 ? bandwidth_text(route->bytes_per_s, row->arena) : "none");
}

bool view_routes(struct report *report, const struct platform *platform, name_list asked, struct error *error)
{
    const bool shows_all = asked.count == 0 && platform->accelerator_count <= MOST_ACCELERATORS_FOR_ALL_PAIRS;
    route_list routes = {0};
    EACH (ends, asked)
        if (!add_asked(&routes, platform, *ends, report->arena, error))
            return false;
    if (asked.count == 0)
        (shows_all ? add_all_routes : add_sample)(&routes, platform, report->arena);
    struct record *table = record_list(report->data, "routes");
    struct table_view view = {table};
    EACH (route, routes) {
        const bool both_ways = shows_all && is_mirrored(platform, *route);
        if (!both_ways || (*route)->nodes[0] < (*route)->nodes[(*route)->hop_count])
            PUSH(report->arena, &view.rows, table->entries.count);
        fill_route(record_object(table, NULL), platform, *route, both_ways);
    }
    record_bool(report->data, "all_routes", shows_all);
    report_spaced_table(report, view);
    if (asked.count == 0 && !shows_all)
        report_line(
            report, "%s",
            request_spell("These are a sample; " OPTION("route") " A,B shows any other.", report->arena));
    return true;
}
