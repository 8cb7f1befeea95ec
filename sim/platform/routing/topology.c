/* Builds adjacency lists, and checks reachability by flood fill. All nodes that touch one component reach
 * each other through it, so only those that miss the best-connected one need a search. Usually none does. */
#include "sim/platform/routing/topology.h"

const struct topology *topology_create(const struct platform *platform, struct arena *arena)
{
    int arc_count = platform_channel_count(platform);
    struct topology *topology = NEW(arena, struct topology);
    topology->platform = platform;
    topology->first_arc = NEW_ARRAY(arena, int, platform->nodes.count + 1);
    topology->arcs = NEW_ARRAY(arena, int, arc_count);
    /* This is a counting sort. Each entry starts at the end of its node's arcs, and moves back as they are
     * placed. */
    for (int arc = 0; arc < arc_count; arc++)
        topology->first_arc[arc_tail(platform, arc)]++;
    for (int node = 0; node < platform->nodes.count; node++)
        topology->first_arc[node + 1] += topology->first_arc[node];
    for (int arc = arc_count - 1; arc >= 0; arc--)
        topology->arcs[--topology->first_arc[arc_tail(platform, arc)]] = arc;
    return topology;
}

struct flood {
    const struct topology *topology;
    bool is_last_resort;
    int *origins; /* by node: the origin of the last flood that reached it, or NONE */
    int *queue;
};

static struct flood flood_create(const struct topology *topology, bool is_last_resort, struct arena *arena)
{
    int count = topology->platform->nodes.count;
    struct flood flood = {topology, is_last_resort, NEW_ARRAY(arena, int, count),
                          NEW_ARRAY(arena, int, count)};
    for (int node = 0; node < count; node++)
        flood.origins[node] = NONE;
    return flood;
}

/* Marks all nodes that `origin` can reach. */
static void flood_from(struct flood *flood, int origin)
{
    const struct platform *platform = flood->topology->platform;
    int count = 0;
    flood->queue[count++] = origin;
    flood->origins[origin] = origin;
    for (int next = 0; next < count; next++) {
        int_list arcs = arcs_from(flood->topology, flood->queue[next]);
        EACH (arc, arcs) {
            int node = arc_head(platform, *arc);
            if (flood->origins[node] != origin && node_relays(platform, node, flood->is_last_resort))
                flood->queue[count++] = node;
            flood->origins[node] = origin;
        }
    }
}

const int *topology_components(const struct topology *topology, bool is_last_resort, struct arena *arena)
{
    const struct platform *platform = topology->platform;
    struct flood flood = flood_create(topology, is_last_resort, arena);
    for (int node = 0; node < platform->nodes.count; node++)
        if (flood.origins[node] == NONE && node_relays(platform, node, is_last_resort))
            flood_from(&flood, node);
    for (int node = 0; node < platform->nodes.count; node++)
        if (!node_relays(platform, node, is_last_resort))
            flood.origins[node] = NONE;
    return flood.origins;
}

static bool is_endpoint(const struct platform *platform, int node)
{
    return platform->nodes.items[node].kind != NODE_SWITCH;
}

/* Returns the first node of the component that most endpoints are linked to, or node 0 if there is none. */
static int best_connected_node(const struct topology *topology, struct arena *scratch)
{
    const struct platform *platform = topology->platform;
    const int *components = topology_components(topology, true, scratch);
    int *endpoints = NEW_ARRAY(scratch, int, platform->nodes.count);
    int *last_counted = flood_create(topology, true, scratch).origins;
    int best = 0;
    for (int node = 0; node < platform->nodes.count; node++) {
        int_list arcs = is_endpoint(platform, node) ? arcs_from(topology, node) : (int_list){0};
        EACH (arc, arcs) {
            int component = components[arc_head(platform, *arc)];
            if (component == NONE || last_counted[component] == node)
                continue;
            last_counted[component] = node;
            if (++endpoints[component] > endpoints[best])
                best = component;
        }
    }
    return best;
}

static bool check_reaches_all(struct flood *flood, int origin, struct error *error)
{
    const struct platform *platform = flood->topology->platform;
    const struct node *nodes = platform->nodes.items;
    flood_from(flood, origin);
    for (int node = 0; node < platform->nodes.count; node++)
        if (is_endpoint(platform, node) && flood->origins[node] != origin)
            return FAIL_AT(error, nodes[origin].place, "\"%s\" cannot reach \"%s\"; %s", nodes[origin].name,
                           nodes[node].name,
                           arcs_from(flood->topology, origin).count == 0
                               ? "give it a link, or put it in a fabric"
                               : "add a link, or let a node between them forward");
    return true;
}

static bool check_outsiders(const struct topology *topology, struct arena *scratch, struct error *error)
{
    const struct platform *platform = topology->platform;
    struct flood main_component = flood_create(topology, true, scratch);
    int centre = best_connected_node(topology, scratch);
    if (node_relays(platform, centre, true))
        flood_from(&main_component, centre);
    struct flood flood = flood_create(topology, true, scratch);
    for (int node = 0; node < platform->nodes.count; node++)
        if (is_endpoint(platform, node) && main_component.origins[node] == NONE &&
            !check_reaches_all(&flood, node, error))
            return false;
    return true;
}

bool topology_check_reach(const struct topology *topology, struct error *error)
{
    struct arena scratch = {0};
    bool connected = check_outsiders(topology, &scratch, error);
    arena_free(&scratch);
    return connected;
}
