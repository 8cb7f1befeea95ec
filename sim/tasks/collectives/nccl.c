/* Models rings as NCCL runs them. Small slices follow one another without a gap, so an edge is one flow and
 * all edges flow at once. The collective ends when the last slice has also gone the whole way.
 *
 * For an all-reduce, that way may be a tree over the servers and a chain within each. NCCL's two trees load
 * the links as its rings do, so only the latency differs. */
#include <math.h>

#include "sim/tasks/collectives/rings.h"

/* The latencies of the edges of one ring. */
struct ring_latency {
    double all_s, longest_s;
    double branches_s; /* the sum over the edges that a tree may replace */
    int branch_count;
    double in_switch; /* the least `in_switch` share of any edge */
};

static struct ring_latency measure_ring(const struct collective *collective, const struct platform *platform,
                                        const int *order)
{
    const int count = collective->member_count;
    struct ring_latency ring = {.in_switch = 1};
    for (int place = 0; place < count; place++) {
        const struct route *route =
            member_route(collective, platform, order[place], order[(place + 1) % count]);
        const struct class_costs costs = route_costs(platform, route);
        const double edge_s = route->latency_s + costs.step_s;
        ring.all_s += edge_s;
        ring.longest_s = fmax(ring.longest_s, edge_s);
        ring.branches_s += costs.has_trees ? edge_s : 0;
        ring.branch_count += costs.has_trees;
        ring.in_switch = fmin(ring.in_switch, costs.in_switch);
    }
    return ring;
}

/* A slice goes up the chain of one server and the levels of the tree, and then down again. */
static double tree_latency_s(const struct ring_latency *ring)
{
    const double chain_s = (ring->all_s - ring->branches_s) / ring->branch_count;
    return 2 * (chain_s + ceil(log2(ring->branch_count)) * ring->branches_s / ring->branch_count);
}

void describe_nccl(const struct collective *collective, struct script *script)
{
    const int count = collective->member_count;
    const int_list orders = rings_find(collective, script->platform, script->arena);
    const struct ring_latency ring = measure_ring(collective, script->platform, orders.items);
    const bool is_all_reduce = collective->kind == COLLECTIVE_ALL_REDUCE;
    const double rounds = (is_all_reduce ? 2.0 : 1.0) * (count - 1) / count;
    double latency_s = rounds * ring.all_s;
    if (is_all_reduce && ring.branch_count > 1)
        latency_s = fmin(latency_s, tree_latency_s(&ring));
    script->tail_s = fmax(0, latency_s - ring.longest_s); /* the flows themselves pay one edge */

    /* If the switch does the sums, each member sends it the whole buffer, and then the piece that it owns. */
    const double buffers =
        is_all_reduce && ring.in_switch > 0 ? fmin(rounds, (1 + 1.0 / count) / ring.in_switch) : rounds;
    const int64_t bytes = (int64_t)ceil(buffers * (double)collective->bytes * count / orders.count);
    for (int i = 0; i < orders.count; i++) {
        const int next = orders.items[i - i % count + (i + 1) % count];
        script_add_stream(script, (struct stream){orders.items[i], next, 1, bytes, .pieces = 1});
    }
}
