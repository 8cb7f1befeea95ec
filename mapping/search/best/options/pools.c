/* A small pool gives all its subsets. A larger one gives its groups (see clusters.h), and compact parts of
 * every useful size, such as a corner of a mesh. It does the same for its accelerators of each design. */
#include "mapping/search/best/options/pools.h"

#include <math.h>

#include "sim/base/heap.h"
#include "sim/platform/routing/route.h"

enum { ALL_SUBSETS_UP_TO = 4, ALL_SIZES_UP_TO = 8, MOST_CLUSTERS_A_SIZE = 8, MOST_GROWN = 64 };

/* Useful sizes, other than the powers of two, are at least this factor apart. */
static const double size_step = 1.2;

/* The time that a megabyte would take if it stopped at every hop. */
static double distance_s(const struct platform *platform, int from, int to)
{
    const struct route *route = platform_route(platform, from, to);
    return route->latency_s + route->hop_count * 1e6 / route->bytes_per_s;
}

/* Grows a part of the machine from `seed`, always by the accelerator that is nearest to its members in sum.
 * Ties go to the one nearer the seed, which makes squares and not lines. To keep this quick, only the first
 * MOST_GROWN members count. */
static int_list compact_order(const struct platform *platform, int seed, struct arena *arena)
{
    const int count = platform->accelerator_count;
    double *sums_s = NEW_ARRAY(arena, double, count); /* infinite for a member */
    int_list order = {0};
    for (int next = seed; order.count < count;) {
        const int added = next;
        PUSH(arena, &order, added);
        sums_s[added] = INFINITY;
        for (int a = 0; a < count; a++) {
            if (order.count <= MOST_GROWN && isfinite(sums_s[a]))
                sums_s[a] += distance_s(platform, added, a) * (added == seed ? 1.001 : 1);
            next = sums_s[a] < sums_s[next] * (1 - 1e-9) ? a : next;
        }
    }
    return order;
}

static void add_compact_order(struct set_rules *rules, const struct platform *platform, int seed,
                              struct arena *arena)
{
    const int_list order = compact_order(platform, seed, arena);
    EACH (other, rules->orders)
        if (int_lists_equal(*other, order))
            return;
    PUSH(arena, &rules->orders, order);
}

static int nearest_accelerator(const struct platform *platform, int node)
{
    int nearest = 0;
    for (int a = 1; node != NONE && a < platform->accelerator_count; a++)
        nearest = distance_s(platform, node, a) < distance_s(platform, node, nearest) ? a : nearest;
    return nearest;
}

/* Says whether the layer can be cut into `size` equal shards. */
static bool divides_layer(int size, const struct layer *layer)
{
    int64_t rest = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind != DIMENSION_SEQUENTIAL)
            rest = rest * (layer->dimensions[d].size % size) % size;
    return rest == 0;
}

/* A size is useful if it is small, is a power of two, or divides most of the layers. */
static const bool *useful_sizes(const struct unit_graph *graph, int most, struct arena *arena)
{
    bool *is_useful = NEW_ARRAY(arena, bool, most + 1);
    double above = INFINITY;
    for (int size = most; size > 0; size--) {
        int divided = 0;
        for (int unit = 0; size * size_step <= above && unit < graph->units.count; unit++)
            divided += divides_layer(size, unit_layer(graph, unit));
        is_useful[size] =
            size <= ALL_SIZES_UP_TO || (size & (size - 1)) == 0 || 2 * divided > graph->units.count;
        above = is_useful[size] ? size : above;
    }
    return is_useful;
}

struct set_rules set_rules_of(const struct search *search, struct arena *arena)
{
    const struct platform *platform = search->platform;
    struct set_rules rules = {.clusters = platform_clusters(platform, arena),
                              .is_useful_size =
                                  useful_sizes(search->graph, platform->accelerator_count, arena)};
    rules.all = rules.clusters.items[0].accelerators;
    PUSH(arena, &rules.orders, rules.all);
    add_compact_order(&rules, platform, 0, arena);
    const int beside_host = nearest_accelerator(platform, platform->host);
    if (beside_host != 0)
        add_compact_order(&rules, platform, beside_host, arena);
    return rules;
}

struct collector {
    const struct search *search;
    const struct set_rules *rules;
    int_list sets;
    struct arena *arena;
};

static void add_set(struct collector *collector, int_list accelerators)
{
    const int set = estimator_add_set(collector->search->estimator, accelerators);
    if (int_list_find(collector->sets, set) == NONE)
        PUSH(collector->arena, &collector->sets, set);
}

static void add_subsets(struct collector *collector, int_list pool)
{
    for (unsigned subset = (1U << pool.count) - 1; subset > 0; subset--) {
        int_list members = {0};
        for (int m = 0; m < pool.count; m++)
            if ((subset >> m & 1U) != 0)
                PUSH(collector->arena, &members, pool.items[m]);
        add_set(collector, members);
    }
}

/* Returns those of `list` that are among `members`, in the order of `list`. */
static int_list among(const struct collector *collector, int_list list, int_list members)
{
    bool *is_member = NEW_ARRAY(collector->arena, bool, collector->search->platform->accelerator_count);
    EACH (member, members)
        is_member[*member] = true;
    int_list kept = {0};
    EACH (accelerator, list)
        if (is_member[*accelerator])
            PUSH(collector->arena, &kept, *accelerator);
    return kept;
}

/* Adds sets of the first accelerators of `order`, each in ascending order. */
static void add_prefixes(struct collector *collector, int_list order)
{
    for (int size = 1; size <= order.count; size++)
        if (size == order.count || collector->rules->is_useful_size[size])
            add_set(collector, among(collector, collector->rules->all, (int_list){order.items, size}));
}

static void add_parts(struct collector *collector, int_list pool)
{
    EACH (order, collector->rules->orders)
        add_prefixes(collector, among(collector, *order, pool));
    int *taken = NEW_ARRAY(collector->arena, int, pool.count + 1); /* by size */
    const cluster_list clusters = collector->rules->clusters;
    for (const struct cluster *cluster = clusters.items + clusters.count - 1; cluster >= clusters.items;
         cluster--) {
        if (!cluster->is_group || (cluster->accelerators.count == 1 && taken[1] == MOST_CLUSTERS_A_SIZE))
            continue;
        const int_list members = among(collector, cluster->accelerators, pool);
        if (members.count > 0 && taken[members.count] < MOST_CLUSTERS_A_SIZE) {
            taken[members.count]++;
            add_set(collector, members);
        }
    }
}

/* Adds the parts of each design, and sets that take the designs from the fastest down. */
static void add_by_design(struct collector *collector, int_list pool, const int *designs)
{
    const struct search *search = collector->search;
    int_list *alike = NEW_ARRAY(collector->arena, int_list, search->platform->designs.count);
    EACH (accelerator, pool)
        PUSH(collector->arena, &alike[designs[*accelerator]], *accelerator);
    if (alike[designs[pool.items[0]]].count == pool.count)
        return;
    entry_heap by_time = {0};
    for (int d = 0; d < search->platform->designs.count; d++)
        if (alike[d].count > 0)
            heap_push(&by_time, collector->arena,
                      (struct heap_entry){network_time_s(search->estimator, d), d});
    int_list by_speed = {0};
    for (int rank = 0; by_time.count > 0; rank++) {
        const int_list fastest = alike[heap_pop(&by_time).tie];
        EACH (accelerator, fastest)
            PUSH(collector->arena, &by_speed, *accelerator);
        if (rank < MOST_CLUSTERS_A_SIZE)
            add_parts(collector, fastest);
    }
    add_prefixes(collector, by_speed);
}

int_list pool_sets(const struct search *search, const struct set_rules *rules, int_list pool,
                   const int *designs, struct arena *arena)
{
    struct arena scratch = {0};
    struct collector collector = {search, rules, .arena = &scratch};
    if (pool.count <= ALL_SUBSETS_UP_TO) {
        add_subsets(&collector, pool);
    } else {
        add_parts(&collector, pool);
        add_by_design(&collector, pool, designs);
    }
    const int_list sets = int_list_copy(collector.sets, arena);
    arena_free(&scratch);
    return sets;
}
