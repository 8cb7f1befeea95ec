/* A small pool gives all its subsets. A larger one gives its groups (see clusters.h) and its first few
 * accelerators: by position, by speed, and within each design. */
#include "mapping/search/best/pools.h"

#include <math.h>

enum { ALL_SUBSETS_UP_TO = 4, ALL_SIZES_UP_TO = 8, MOST_CLUSTERS_A_SIZE = 8 };

struct collector {
    struct search *search;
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

static bool is_useful_size(int size, int pool_size)
{
    return size <= ALL_SIZES_UP_TO || size == pool_size || (size & (size - 1)) == 0;
}

/* Adds sets of the first few accelerators of `order`, each sorted as the pool is. */
static void add_prefixes(struct collector *collector, int_list pool, int_list order)
{
    bool *is_in = NEW_ARRAY(collector->arena, bool, collector->search->platform->accelerator_count);
    for (int size = 1; size <= order.count; size++) {
        is_in[order.items[size - 1]] = true;
        if (!is_useful_size(size, order.count))
            continue;
        int_list members = {0};
        EACH (accelerator, pool)
            if (is_in[*accelerator])
                PUSH(collector->arena, &members, *accelerator);
        add_set(collector, members);
    }
}

static void add_by_design(struct collector *collector, int_list pool, const int *designs)
{
    struct search *search = collector->search;
    const int design_count = search->platform->designs.count;
    int_list *alike = NEW_ARRAY(collector->arena, int_list, design_count);
    double *times_s = NEW_ARRAY(collector->arena, double, design_count);
    EACH (accelerator, pool)
        PUSH(collector->arena, &alike[designs[*accelerator]], *accelerator);
    for (int d = 0; d < design_count; d++)
        times_s[d] =
            alike[d].count > 0 ? units_time_s(search->estimator, d, 0, search->graph->units.count) : INFINITY;

    int_list by_speed = {0};
    for (int rank = 0; by_speed.count < pool.count; rank++) {
        int fastest = 0;
        for (int d = 1; d < design_count; d++)
            fastest = times_s[d] < times_s[fastest] ? d : fastest;
        times_s[fastest] = INFINITY;
        EACH (accelerator, alike[fastest])
            PUSH(collector->arena, &by_speed, *accelerator);
        if (rank < MOST_CLUSTERS_A_SIZE)
            add_prefixes(collector, pool, alike[fastest]);
    }
    add_prefixes(collector, pool, by_speed);
}

static void add_clusters(struct collector *collector, cluster_list clusters, int_list pool)
{
    const int accelerator_count = collector->search->platform->accelerator_count;
    bool *is_in = NEW_ARRAY(collector->arena, bool, accelerator_count);
    int *taken = NEW_ARRAY(collector->arena, int, accelerator_count + 1); /* by size */
    EACH (accelerator, pool)
        is_in[*accelerator] = true;
    for (int c = clusters.count - 1; c >= 0; c--) {
        const int_list members = clusters.items[c].accelerators;
        bool fits = clusters.items[c].is_group && taken[members.count] < MOST_CLUSTERS_A_SIZE;
        for (int m = 0; fits && m < members.count; m++)
            fits = is_in[members.items[m]];
        if (fits) {
            taken[members.count]++;
            add_set(collector, members);
        }
    }
}

int_list pool_sets(struct search *search, cluster_list clusters, int_list pool, const int *designs,
                   struct arena *arena)
{
    struct collector collector = {search, .arena = arena};
    if (pool.count <= ALL_SUBSETS_UP_TO) {
        add_subsets(&collector, pool);
        return collector.sets;
    }
    add_prefixes(&collector, pool, pool);
    add_by_design(&collector, pool, designs);
    add_clusters(&collector, clusters, pool);
    return collector.sets;
}
