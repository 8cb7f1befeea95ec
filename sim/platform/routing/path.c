/* Finds a route by breadth-first search from both ends, a whole level at a time. It always grows the side
 * with fewer arcs to follow, so it need not cross a switch with thousands of ports. Each node keeps the
 * widest bottleneck by which its side reached it, and every arc that came to it from the level before.
 *
 * The first level on which the sides meet holds all the shortest routes. The widest of them are marked back
 * to the source, and then one is walked from there, along the lowest axis. Where k links are still equal, the
 * destination's number modulo k picks one, and the number is divided by k for the next choice. */
#include "sim/platform/routing/path.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

struct visit {
    int64_t search; /* the other fields are stale unless this is the current search */
    int depth;
    int last_arrival; /* an arc; the others follow through `earlier_arrival` */
    double bytes_per_s;
    bool on_route; /* on the source's side: a widest route leads on from here */
};

struct side {
    int origin;
    struct visit *visits;
    int *queue;
    int level_start, level_end; /* the range of the newest level in `queue` */
    int level_arcs;
};

struct path_finder {
    const struct topology *topology;
    const struct platform *platform;
    struct arena *arena;
    const int *components;    /* by node, without the nodes of last resort */
    int64_t *component_marks; /* by component: the last search whose source touched it */
    int *earlier_arrival;     /* by arc; the sides stop before both could follow the same one */
    struct side sides[2];
    int64_t search;
    bool is_last_resort;
    double bytes_per_s; /* the widest bottleneck */
    int selector;       /* what is left of the destination's number */
    int_list choices;
    int *path;
};

struct path_finder *path_finder_create(const struct topology *topology, struct arena *arena)
{
    int node_count = topology->platform->nodes.count;
    struct path_finder *finder = NEW(arena, struct path_finder);
    finder->topology = topology;
    finder->platform = topology->platform;
    finder->arena = arena;
    finder->components = topology_components(topology, false, arena);
    finder->component_marks = NEW_ARRAY(arena, int64_t, node_count);
    finder->earlier_arrival = NEW_ARRAY(arena, int, platform_channel_count(topology->platform));
    finder->path = NEW_ARRAY(arena, int, node_count);
    for (int i = 0; i < LENGTH(finder->sides); i++) {
        finder->sides[i].visits = NEW_ARRAY(arena, struct visit, node_count);
        finder->sides[i].queue = NEW_ARRAY(arena, int, node_count);
    }
    return finder;
}

/* Returns the components that a node is in or linked to, perhaps with repeats. It overwrites `choices`. */
static int_list touched_components(struct path_finder *finder, int node)
{
    finder->choices.count = 0;
    if (finder->components[node] != NONE) {
        PUSH(finder->arena, &finder->choices, finder->components[node]);
        return finder->choices;
    }
    int_list arcs = arcs_from(finder->topology, node);
    EACH (arc, arcs) {
        int component = finder->components[arc_head(finder->platform, *arc)];
        if (component != NONE)
            PUSH(finder->arena, &finder->choices, component);
    }
    return finder->choices;
}

/* Says quickly that two nodes share no component, so that a route between them needs the last resort. If they
 * are neighbours, their one hop wins anyway. A memory's own controller may still join it to any node. */
static bool are_apart(struct path_finder *finder, int from, int to)
{
    const struct node *nodes = finder->platform->nodes.items;
    int host = finder->platform->host;
    if (host == NONE || host == from || host == to || nodes[from].kind == NODE_MEMORY ||
        nodes[to].kind == NODE_MEMORY)
        return false;
    int_list components = touched_components(finder, from);
    EACH (component, components)
        finder->component_marks[*component] = finder->search;
    components = touched_components(finder, to);
    EACH (component, components)
        if (finder->component_marks[*component] == finder->search)
            return false;
    return true;
}

static void start_side(struct path_finder *finder, struct side *side, int origin)
{
    side->origin = origin;
    side->visits[origin] = (struct visit){finder->search, 0, NONE, INFINITY};
    side->queue[0] = origin;
    side->level_start = 0;
    side->level_end = 1;
    side->level_arcs = arcs_from(finder->topology, origin).count;
}

/* Returns the widest bottleneck of the side's shortest paths that end with `arc`. */
static double width_through(const struct path_finder *finder, const struct side *side, int arc)
{
    return fmin(side->visits[arc_tail(finder->platform, arc)].bytes_per_s,
                channel_link(finder->platform, arc)->bytes_per_s);
}

static void arrive(struct path_finder *finder, struct side *side, int arc, int depth)
{
    int node = arc_head(finder->platform, arc);
    struct visit *visit = &side->visits[node];
    if (visit->search != finder->search) {
        *visit = (struct visit){finder->search, depth, NONE, 0};
        side->queue[side->level_end++] = node;
        side->level_arcs += arcs_from(finder->topology, node).count;
    }
    if (visit->depth != depth)
        return;
    visit->bytes_per_s = fmax(visit->bytes_per_s, width_through(finder, side, arc));
    finder->earlier_arrival[arc] = visit->last_arrival;
    visit->last_arrival = arc;
}

/* A controller always relays for its own memory. */
static bool relays(const struct path_finder *finder, int node)
{
    const int memory = finder->platform->nodes.items[node].controller_of;
    return node_relays(finder->platform, node, finder->is_last_resort) ||
           (memory > 0 && (memory == finder->sides[0].origin || memory == finder->sides[1].origin));
}

static void grow_level(struct path_finder *finder, struct side *side, int goal)
{
    int start = side->level_start;
    int end = side->level_end;
    int depth = side->visits[side->queue[start]].depth + 1;
    side->level_start = end;
    side->level_arcs = 0;
    for (int i = start; i < end; i++) {
        int_list arcs = arcs_from(finder->topology, side->queue[i]);
        EACH (arc, arcs) {
            int node = arc_head(finder->platform, *arc);
            if (node == goal || relays(finder, node))
                arrive(finder, side, *arc, depth);
        }
    }
}

/* Returns the widest bottleneck of the routes through a node, or 0 unless both sides have reached it. */
static double width_at(const struct path_finder *finder, int node)
{
    const struct visit *out = &finder->sides[0].visits[node];
    const struct visit *back = &finder->sides[1].visits[node];
    bool met = out->search == finder->search && back->search == finder->search;
    return met ? fmin(out->bytes_per_s, back->bytes_per_s) : 0;
}

/* Grows the sides until they meet. Returns the side in whose newest level they do, or NULL if they never
 * do. */
static const struct side *meet(struct path_finder *finder)
{
    finder->bytes_per_s = 0;
    for (;;) {
        int growing = finder->sides[1].level_arcs < finder->sides[0].level_arcs;
        struct side *side = &finder->sides[growing];
        grow_level(finder, side, finder->sides[!growing].origin);
        if (side->level_start == side->level_end)
            return NULL;
        for (int i = side->level_start; i < side->level_end; i++)
            finder->bytes_per_s = fmax(finder->bytes_per_s, width_at(finder, side->queue[i]));
        if (finder->bytes_per_s > 0)
            return side;
    }
}

static bool is_wide(const struct path_finder *finder, const struct side *side, int arc)
{
    return width_through(finder, side, arc) >= finder->bytes_per_s;
}

static void mark_routes(struct path_finder *finder, const struct side *met)
{
    struct side *out = &finder->sides[0];
    for (int i = met->level_start; i < met->level_end; i++)
        if (width_at(finder, met->queue[i]) == finder->bytes_per_s)
            out->visits[met->queue[i]].on_route = true;
    for (int i = out->level_end - 1; i > 0; i--) {
        const struct visit *visit = &out->visits[out->queue[i]];
        for (int arc = visit->last_arrival; visit->on_route && arc != NONE;
             arc = finder->earlier_arrival[arc])
            if (is_wide(finder, out, arc))
                out->visits[arc_tail(finder->platform, arc)].on_route = true;
    }
}

/* Adds an arc to the choices, of which only those along the lowest axis are kept. */
static void offer(struct path_finder *finder, int arc)
{
    int_list *choices = &finder->choices;
    int axis = channel_link(finder->platform, arc)->axis;
    int lowest = choices->count > 0 ? channel_link(finder->platform, choices->items[0])->axis : axis;
    if (axis < lowest)
        choices->count = 0;
    if (axis <= lowest)
        PUSH(finder->arena, choices, arc);
}

static int compare_arcs(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void offer_way_out(struct path_finder *finder, int node)
{
    const struct side *out = &finder->sides[0];
    int_list arcs = arcs_from(finder->topology, node);
    EACH (arc, arcs) {
        const struct visit *next = &out->visits[arc_head(finder->platform, *arc)];
        if (next->search == finder->search && next->on_route && next->depth == out->visits[node].depth + 1 &&
            is_wide(finder, out, *arc))
            offer(finder, *arc);
    }
}

/* Sorts the arcs into the file's order, as on the way out, so a choice does not depend on where the sides
 * met. */
static void offer_way_in(struct path_finder *finder, int node)
{
    const struct side *back = &finder->sides[1];
    for (int arc = back->visits[node].last_arrival; arc != NONE; arc = finder->earlier_arrival[arc])
        if (is_wide(finder, back, arc))
            offer(finder, arc ^ 1);
    assert(finder->choices.count > 0);
    qsort(finder->choices.items, (size_t)finder->choices.count, sizeof(int), compare_arcs);
}

static int choose(struct path_finder *finder, int node)
{
    finder->choices.count = 0;
    if (finder->sides[1].visits[node].search == finder->search)
        offer_way_in(finder, node);
    else
        offer_way_out(finder, node);
    assert(finder->choices.count > 0);
    int chosen = finder->choices.items[finder->selector % finder->choices.count];
    finder->selector /= finder->choices.count;
    return chosen;
}

/* Returns the node's port in a fat tree, or that of its NIC, or else its index. The nodes under one leaf then
 * have consecutive numbers even in a tree with rails, and so are reached through different spines. */
static int destination_number(const struct path_finder *finder, int to)
{
    const struct node *nodes = finder->platform->nodes.items;
    if (nodes[to].tree_port > 0)
        return nodes[to].tree_port - 1;
    int_list arcs = nodes[to].kind == NODE_ACCELERATOR ? arcs_from(finder->topology, to) : (int_list){0};
    EACH (arc, arcs) {
        const struct node *neighbour = &nodes[arc_head(finder->platform, *arc)];
        if (neighbour->kind == NODE_SWITCH && neighbour->tree_port > 0)
            return neighbour->tree_port - 1;
    }
    return to;
}

static const struct side *search(struct path_finder *finder, int from, int to, bool is_last_resort)
{
    finder->search++;
    finder->is_last_resort = is_last_resort;
    start_side(finder, &finder->sides[0], from);
    start_side(finder, &finder->sides[1], to);
    return meet(finder);
}

int_list path_find(struct path_finder *finder, int from, int to)
{
    if (from == to)
        return (int_list){0};
    finder->search++; /* are_apart marks components with it */
    finder->selector = destination_number(finder, to);
    const struct side *met = are_apart(finder, from, to) ? NULL : search(finder, from, to, false);
    met = met ? met : search(finder, from, to, true);
    if (!met)
        return (int_list){0};
    mark_routes(finder, met);
    int_list path = {.items = finder->path};
    for (int node = from; node != to; node = arc_head(finder->platform, path.items[path.count++]))
        path.items[path.count] = choose(finder, node);
    return path;
}
