/* Breadth-first search from both ends, a whole level at a time, always growing the side with fewer arcs to
 * follow; so a switch with thousands of ports is met, not crossed. Each node keeps the widest bottleneck by
 * which its side reached it, and every arc that came to it from the level before. The first level on which
 * the sides meet holds all the shortest routes. Among the widest of them, the destination's index decides:
 * each choice of k takes its remainder by k and leaves the quotient for the next. */
#include "sim/platform/path.h"

#include <assert.h>
#include <math.h>

struct visit {
    int64_t search; /* the rest is stale unless this is the current one */
    int depth;
    int last_arrival; /* an arc; the others follow through `earlier_arrival` */
    double bytes_per_s;
};

struct side {
    int origin;
    struct visit *visits;
    int *queue;
    int level_start, level_end; /* the newest level, in `queue` */
    int level_arcs;
};

struct path_finder {
    const struct topology *topology;
    const struct platform *platform;
    struct arena *arena;
    const int *islands;    /* without the host */
    int64_t *island_marks; /* the last search whose source touched each */
    int *earlier_arrival;  /* for each arc; the sides stop before they could follow the same one */
    struct side sides[2];
    int64_t search;
    bool through_host;
    double bytes_per_s; /* the widest bottleneck */
    int spread;         /* what is left of the destination's index */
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
    finder->islands = topology_islands(topology, false, arena);
    finder->island_marks = NEW_ARRAY(arena, int64_t, node_count);
    finder->earlier_arrival = NEW_ARRAY(arena, int, platform_channel_count(topology->platform));
    finder->path = NEW_ARRAY(arena, int, node_count);
    for (int i = 0; i < LENGTH(finder->sides); i++) {
        finder->sides[i].visits = NEW_ARRAY(arena, struct visit, node_count);
        finder->sides[i].queue = NEW_ARRAY(arena, int, node_count);
    }
    return finder;
}

/* The islands that a node is in or linked to, perhaps with repeats. They last until the next choice. */
static int_list touched_islands(struct path_finder *finder, int node)
{
    finder->choices.count = 0;
    if (finder->islands[node] != NONE) {
        PUSH(finder->arena, &finder->choices, finder->islands[node]);
        return finder->choices;
    }
    int_list arcs = arcs_from(finder->topology, node);
    EACH (arc, arcs) {
        int island = finder->islands[arc_head(finder->platform, *arc)];
        if (island != NONE)
            PUSH(finder->arena, &finder->choices, island);
    }
    return finder->choices;
}

/* Neighbours that share no island do not need the host either, but then their one hop wins anyway. */
static bool needs_host(struct path_finder *finder, int from, int to)
{
    int host = finder->platform->host;
    if (host == NONE || host == from || host == to)
        return false;
    int_list islands = touched_islands(finder, from);
    EACH (island, islands)
        finder->island_marks[*island] = finder->search;
    islands = touched_islands(finder, to);
    EACH (island, islands)
        if (finder->island_marks[*island] == finder->search)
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

/* The widest bottleneck of the side's shortest paths that end with `arc`. */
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
            if (node == goal || node_relays(finder->platform, node, finder->through_host))
                arrive(finder, side, *arc, depth);
        }
    }
}

static int choose(struct path_finder *finder)
{
    assert(finder->choices.count > 0);
    int chosen = finder->choices.items[finder->spread % finder->choices.count];
    finder->spread /= finder->choices.count;
    return chosen;
}

/* A node of the side's newest level that lies on a widest route, or NONE if the sides have not met. */
static int choose_meeting(struct path_finder *finder, const struct side *side, const struct side *other)
{
    finder->bytes_per_s = 0;
    finder->choices.count = 0;
    for (int i = side->level_start; i < side->level_end; i++) {
        int node = side->queue[i];
        if (other->visits[node].search != finder->search)
            continue;
        double width = fmin(side->visits[node].bytes_per_s, other->visits[node].bytes_per_s);
        if (width > finder->bytes_per_s) {
            finder->bytes_per_s = width;
            finder->choices.count = 0;
        }
        if (width == finder->bytes_per_s)
            PUSH(finder->arena, &finder->choices, node);
    }
    return finder->choices.count > 0 ? choose(finder) : NONE;
}

static int meet(struct path_finder *finder)
{
    for (;;) {
        int growing = finder->sides[1].level_arcs < finder->sides[0].level_arcs;
        struct side *side = &finder->sides[growing];
        const struct side *other = &finder->sides[!growing];
        grow_level(finder, side, other->origin);
        int meeting = choose_meeting(finder, side, other);
        if (meeting != NONE || side->level_start == side->level_end)
            return meeting;
    }
}

static int choose_arrival(struct path_finder *finder, const struct side *side, int node)
{
    finder->choices.count = 0;
    for (int arc = side->visits[node].last_arrival; arc != NONE; arc = finder->earlier_arrival[arc])
        if (width_through(finder, side, arc) >= finder->bytes_per_s)
            PUSH(finder->arena, &finder->choices, arc);
    return choose(finder);
}

static int_list trace_path(struct path_finder *finder, int meeting)
{
    int middle = finder->sides[0].visits[meeting].depth;
    int hop_count = middle + finder->sides[1].visits[meeting].depth;
    for (int hop = middle - 1, node = meeting; hop >= 0; hop--) {
        finder->path[hop] = choose_arrival(finder, &finder->sides[0], node);
        node = arc_tail(finder->platform, finder->path[hop]);
    }
    for (int hop = middle, node = meeting; hop < hop_count; hop++) {
        finder->path[hop] = choose_arrival(finder, &finder->sides[1], node) ^ 1;
        node = arc_head(finder->platform, finder->path[hop]);
    }
    return (int_list){.items = finder->path, .count = hop_count};
}

int_list path_find(struct path_finder *finder, int from, int to)
{
    if (from == to)
        return (int_list){0};
    finder->search++;
    finder->through_host = needs_host(finder, from, to);
    finder->spread = to;
    start_side(finder, &finder->sides[0], from);
    start_side(finder, &finder->sides[1], to);
    int meeting = meet(finder);
    return meeting == NONE ? (int_list){0} : trace_path(finder, meeting);
}
