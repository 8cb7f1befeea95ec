/* Routes by hand, and against a plain relaxation on random graphs. */
#include "sim/base/random.h"
#include "tests/sim/platform/sample.h"

#define HOSTED_LINE                                                                                        \
    UNIT_DESIGN ACCELERATORS("a[0-3]") "host = 'cpu';\n"                                                   \
                                       "links = ({ ends = ['a[0-2]', 'a[1-3]']; bandwidth = '1GB/s'; },\n" \
                                       "  { ends = ['a', 'cpu']; bandwidth = '9GB/s'; });\n"

TEST(the_host_forwards_only_where_nothing_else_does)
{
    const struct platform *platform = sample_platform(HOSTED_LINE, NULL);
    ck_assert_str_eq(sample_route(platform, "a0", "a3"), "a0 a1 a2 a3");
    ck_assert_str_eq(sample_route(platform, "cpu", "a3"), "cpu a3");
    ck_assert_str_eq(sample_route(platform, "a1", "a1"), "a1");
    platform = sample_platform(HOSTED_LINE, "a.forwards=false");
    ck_assert_str_eq(sample_route(platform, "a0", "a3"), "a0 cpu a3");
    ck_assert_str_eq(sample_route(platform, "a0", "a1"), "a0 a1");
}

TEST(a_stated_route_holds_both_ways_unless_told_otherwise)
{
    const struct platform *platform = sample_platform(
        HOSTED_LINE
        "routes = ({ path = ['a0', 'cpu', 'a3']; }, { path = ['a0', 'cpu', 'a2']; both_ways = false; });",
        NULL);
    ck_assert_str_eq(sample_route(platform, "a3", "a0"), "a3 cpu a0");
    ck_assert_str_eq(sample_route(platform, "a0", "a2"), "a0 cpu a2");
    ck_assert_str_eq(sample_route(platform, "a2", "a0"), "a2 a1 a0");
}

TEST(equal_routes_are_spread_by_destination_on_16384_accelerators)
{
    const struct platform *platform = sample_platform(
        UNIT_DESIGN ACCELERATORS("a[0-16383]") "switches = 'spine[0-3]';\n"
                                               "fabrics = ({ kind = 'switch'; name = 'leaf'; over = 'a'; "
                                               "group = 32; bandwidth = '1GB/s'; });\n"
                                               "links = ({ ends = ['leaf', 'spine0']; bandwidth = '1GB/s'; "
                                               "}, { ends = ['leaf', 'spine1']; bandwidth = '1GB/s'; },\n"
                                               "  { ends = ['leaf', 'spine2']; bandwidth = '1GB/s'; }, { "
                                               "ends = ['leaf', 'spine3']; bandwidth = '1GB/s'; });",
        NULL);
    int first_spine = platform_find_node(platform, "spine0");
    int flows[4] = {0};
    for (int from = 0; from < 16384; from++)
        flows[platform_route(platform, from, (from + 32) % 16384)->nodes[2] - first_spine]++;
    for (int spine = 0; spine < 4; spine++)
        ck_assert_int_eq(flows[spine], 16384 / 4);
    ck_assert_str_eq(sample_route(platform, "a33", "a63"), "a33 leaf1 a63");
    ck_assert_ptr_eq(platform_route(platform, 5, 9000), platform_route(platform, 5, 9000));
}

enum { ENDPOINTS = 7, NODES = 10, HOST = 9, MAX_LINKS = 24 }; /* six accelerators, three switches, the host */

struct graph {
    bool forwards[NODES];
    struct link links[MAX_LINKS];
    int link_count;
};

static struct graph random_graph(struct random *random)
{
    struct graph graph = {.link_count = random_between(random, 10, MAX_LINKS)};
    for (int node = 0; node < NODES; node++)
        graph.forwards[node] = random_chance(random, 0.75);
    for (int i = 0; i < graph.link_count; i++) {
        int from = random_below(random, NODES);
        int to = (from + random_between(random, 1, NODES - 1)) % NODES;
        graph.links[i] = (struct link){.ends = {from, to}, .bytes_per_s = random_between(random, 1, 3)};
    }
    return graph;
}

static const char *graph_text(const struct graph *graph)
{
    struct arena *arena = test_arena();
    const char *text = UNIT_DESIGN "accelerators = (";
    for (int node = 0; node < NODES; node++) {
        const char *before = node == ENDPOINTS - 1 ? "); switches = (" : node == HOST ? "); host = " : "";
        text = arena_printf(arena, "%s%s{ name = 'n%d'; forwards = %s; %s }%s", text, before, node,
                            graph->forwards[node] ? "true" : "false",
                            node < ENDPOINTS - 1 ? "memory = 1; design = 'unit';" : "",
                            node == HOST ? "; links = (" : ",");
    }
    for (const struct link *link = graph->links; link < graph->links + graph->link_count; link++)
        text = arena_printf(arena, "%s{ ends = ['n%d', 'n%d']; bandwidth = '%gB/s'; },", text, link->ends[0],
                            link->ends[1], link->bytes_per_s);
    return arena_printf(arena, "%s);", text);
}

/* The hops and width of the best route, from the widest walks of 1, 2, ... hops; no hops if there is none. */
static struct route best_walk(const struct graph *graph, int from, int to, bool through_host)
{
    double widths[NODES][NODES] = {0};
    widths[0][from] = INFINITY;
    for (int hops = 1; hops < NODES; hops++) {
        for (int arc = 0; arc < 2 * graph->link_count; arc++) {
            const struct link *link = &graph->links[arc / 2];
            int tail = link->ends[arc % 2];
            double *width = &widths[hops][link->ends[1 - arc % 2]];
            if (hops == 1 || (graph->forwards[tail] && (through_host || tail != HOST)))
                *width = fmax(*width, fmin(widths[hops - 1][tail], link->bytes_per_s));
        }
        if (widths[hops][to] > 0)
            return (struct route){.hop_count = hops, .bytes_per_s = widths[hops][to]};
    }
    return (struct route){0};
}

static bool is_sound(const struct graph *graph, const struct route *route, int from, int to)
{
    struct route best = best_walk(graph, from, to, false);
    bool through_host = best.hop_count == 0;
    if (through_host)
        best = best_walk(graph, from, to, true);
    bool sound = route->hop_count == best.hop_count && route->bytes_per_s == best.bytes_per_s &&
                 route->nodes[0] == from && route->nodes[route->hop_count] == to;
    for (int hop = 0; hop < route->hop_count; hop++) {
        int channel = route->channels[hop];
        const int *ends = graph->links[channel / 2].ends;
        int node = route->nodes[hop];
        sound &= ends[channel % 2] == node && ends[1 - channel % 2] == route->nodes[hop + 1];
        sound &= hop == 0 || (graph->forwards[node] && (through_host || node != HOST));
    }
    return sound;
}

static int endpoint(int index)
{
    return index == ENDPOINTS - 1 ? HOST : index;
}

static bool is_connected(const struct graph *graph)
{
    for (int i = 0; i < ENDPOINTS; i++)
        for (int j = 0; j < i; j++)
            if (best_walk(graph, endpoint(i), endpoint(j), true).hop_count == 0)
                return false;
    return true;
}

/* `copy` is the same platform, asked in the opposite order. */
static void check_routes(const struct graph *graph, const struct platform *platform,
                         const struct platform *copy)
{
    for (int pair = ENDPOINTS * ENDPOINTS - 1; pair >= 0; pair--)
        platform_route(copy, endpoint(pair / ENDPOINTS), endpoint(pair % ENDPOINTS));
    for (int pair = 0; pair < ENDPOINTS * ENDPOINTS; pair++) {
        int from = endpoint(pair / ENDPOINTS);
        int to = endpoint(pair % ENDPOINTS);
        const struct route *route = platform_route(platform, from, to);
        ck_assert_msg(from == to || is_sound(graph, route, from, to), "n%d to n%d", from, to);
        ck_assert(memcmp(route->channels, platform_route(copy, from, to)->channels,
                         (size_t)route->hop_count * sizeof(int)) == 0);
    }
}

TEST(random_graphs_get_the_best_routes_in_any_order_or_are_refused)
{
    enum { ROUNDS = 300 };
    struct random random = random_seeded(1);
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct graph graph = random_graph(&random);
        const char *text = graph_text(&graph);
        if (!is_connected(&graph)) {
            ASSERT_CONTAINS(sample_refusal(text, NULL), "cannot reach");
            continue;
        }
        check_routes(&graph, sample_platform(text, NULL), sample_platform(text, NULL));
        accepted++;
    }
    ck_assert(accepted > ROUNDS / 10 && accepted < ROUNDS - ROUNDS / 10);
}
