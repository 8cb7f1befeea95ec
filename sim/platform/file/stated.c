/* Reads an entry of `routes`, a path of nodes that replaces the route that would be found. It may cross the
 * host, but no node that does not forward, so it never changes what can be reached. */
#include <assert.h>

#include "sim/platform/file/sections.h"
#include "sim/platform/routing/router.h"

struct route_entry {
    name_list path;
    bool both_ways;
};

static const struct key route_keys[] = {
    {"path", KEY_NAMES, offsetof(struct route_entry, path), .required = true},
    {"both_ways", KEY_BOOL, offsetof(struct route_entry, both_ways), .fallback = "true"},
    {0},
};

/* Returns the arc of the first of the widest links between two nodes, or NONE if no link joins them. */
static int widest_arc(const struct platform *platform, int from, int to)
{
    int_list arcs = arcs_from(router_topology(platform->router), from);
    int best = NONE;
    double bytes_per_s = 0;
    EACH (arc, arcs)
        if (arc_head(platform, *arc) == to && channel_link(platform, *arc)->bytes_per_s > bytes_per_s) {
            best = *arc;
            bytes_per_s = channel_link(platform, best)->bytes_per_s;
        }
    return best;
}

static bool follow_path(struct platform_builder *builder, int_list path, struct place place, int_list *arcs)
{
    const struct node *nodes = builder->platform->nodes.items;
    for (int i = 0; i + 1 < path.count; i++) {
        const struct node *node = &nodes[path.items[i]];
        if (i > 0 && !node->forwards)
            return FAIL_AT(builder->error, place,
                           "the path crosses \"%s\", which does not forward; go round it, or let it forward",
                           node->name);
        int arc = widest_arc(builder->platform, path.items[i], path.items[i + 1]);
        if (arc == NONE)
            return FAIL_AT(builder->error, place,
                           "no link joins \"%s\" and \"%s\"; list every node on the path", node->name,
                           nodes[path.items[i + 1]].name);
        PUSH(builder->arena, arcs, arc);
    }
    return true;
}

static bool state_route(struct platform_builder *builder, int_list arcs, struct place place)
{
    assert(arcs.count > 0);
    const struct platform *platform = builder->platform;
    if (router_set_route(platform->router, arcs))
        return true;
    return FAIL_AT(
        builder->error, place,
        "a route from \"%s\" to \"%s\" is already stated; keep one, or write both_ways = false on each",
        platform->nodes.items[arc_tail(platform, arcs.items[0])].name,
        platform->nodes.items[arc_head(platform, arcs.items[arcs.count - 1])].name);
}

static int_list way_back(int_list arcs, struct arena *arena)
{
    int_list back = {0};
    for (int i = arcs.count - 1; i >= 0; i--)
        PUSH(arena, &back, arcs.items[i] ^ 1);
    return back;
}

bool stated_route_read(struct platform_builder *builder, const struct setting *entry)
{
    struct route_entry fields = {0};
    struct place place = setting_place(entry, "path");
    int_list path = {0};
    int_list arcs = {0};
    if (!keys_read(entry, route_keys, &fields, builder->arena, builder->error) ||
        !builder_find_slots(builder, fields.path, place, &path))
        return false;
    if (int_list_find(path, NONE) != NONE) /* a count leaves out one of its nodes */
        return true;
    if (!follow_path(builder, path, place, &arcs))
        return false;
    if (path.count < 2)
        return FAIL_AT(builder->error, place,
                       "the path has no hop; list its nodes from one end to the other");
    const struct node *nodes = builder->platform->nodes.items;
    if (nodes[path.items[0]].kind == NODE_SWITCH || nodes[path.items[path.count - 1]].kind == NODE_SWITCH)
        return FAIL_AT(builder->error, place,
                       "the path has a switch as an end; start and end it at accelerators or the host");
    return state_route(builder, arcs, place) &&
           (!fields.both_ways || state_route(builder, way_back(arcs, builder->arena), place));
}
