/* Removing links from the slowest up meets the same components as adding them from the fastest down, which is
 * Kruskal's algorithm. */
#include "sim/platform/clusters.h"

#include <assert.h>

#include "sim/base/heap.h"
#include "sim/base/sets.h"

struct forest {
    int *parents;  /* by node */
    int *clusters; /* by root: its cluster, or NONE while it has no accelerator */
    cluster_list found;
    struct arena *arena;
};

static int_list merge(int_list a, int_list b, struct arena *arena)
{
    int_list merged = {NEW_ARRAY(arena, int, a.count + b.count), a.count + b.count, a.count + b.count};
    for (int i = 0, j = 0; i + j < merged.count;) {
        const int at = i + j;
        merged.items[at] =
            j == b.count || (i < a.count && a.items[i] < b.items[j]) ? a.items[i++] : b.items[j++];
    }
    return merged;
}

static void join(struct forest *forest, const struct link *link)
{
    const int kept = sets_leader(forest->parents, link->ends[0]);
    const int joined = sets_leader(forest->parents, link->ends[1]);
    if (kept == joined)
        return;
    forest->parents[joined] = kept;
    if (forest->clusters[kept] == NONE) {
        forest->clusters[kept] = forest->clusters[joined];
    } else if (forest->clusters[joined] != NONE) {
        const int_list both =
            merge(forest->found.items[forest->clusters[kept]].accelerators,
                  forest->found.items[forest->clusters[joined]].accelerators, forest->arena);
        forest->clusters[kept] = forest->found.count;
        PUSH(forest->arena, &forest->found, (struct cluster){both});
    }
}

static void mark_groups(struct forest *forest, int node_count)
{
    assert(forest->found.items); /* a platform has an accelerator */
    for (int node = 0; node < node_count; node++)
        if (forest->parents[node] == node && forest->clusters[node] != NONE)
            forest->found.items[forest->clusters[node]].is_group = true;
}

/* A memory's controller carries traffic between accelerators only as a last resort, so its links join last.
 */
static double joining_bytes_per_s(const struct platform *platform, const struct link *link)
{
    const struct node *nodes = platform->nodes.items;
    return nodes[link->ends[0]].controller_of > 0 || nodes[link->ends[1]].controller_of > 0
               ? 0
               : link->bytes_per_s;
}

cluster_list platform_clusters(const struct platform *platform, struct arena *arena)
{
    const int node_count = platform->nodes.count;
    struct forest forest = {sets_create(node_count, arena), NEW_ARRAY(arena, int, node_count),
                            .arena = arena};
    for (int node = node_count - 1; node >= 0; node--) {
        forest.clusters[node] = node < platform->accelerator_count ? forest.found.count : NONE;
        if (node < platform->accelerator_count)
            PUSH(arena, &forest.found, (struct cluster){{COPY_ARRAY(arena, int, &node, 1), 1, 1}, true});
    }

    entry_heap links = {0};
    for (int l = 0; l < platform->links.count; l++)
        heap_push(&links, arena,
                  (struct heap_entry){-joining_bytes_per_s(platform, &platform->links.items[l]), l});
    while (links.count > 0) {
        const struct heap_entry fastest = heap_pop(&links);
        join(&forest, &platform->links.items[fastest.tie]);
        if (links.count == 0 || links.items[0].key != fastest.key)
            mark_groups(&forest, node_count);
    }

    cluster_list clusters = {0};
    for (int c = forest.found.count - 1; c >= 0; c--)
        PUSH(arena, &clusters, forest.found.items[c]);
    return clusters;
}

cluster_list platform_groups(const struct platform *platform, struct arena *arena)
{
    const cluster_list clusters = platform_clusters(platform, arena);
    struct cluster *group_from = NEW_ARRAY(arena, struct cluster, platform->accelerator_count);
    bool *taken = NEW_ARRAY(arena, bool, platform->accelerator_count);
    for (const struct cluster *cluster = clusters.items + 1; cluster < clusters.items + clusters.count;
         cluster++) {
        if (!cluster->is_group || cluster->accelerators.count == 1 || taken[cluster->accelerators.items[0]])
            continue;
        group_from[cluster->accelerators.items[0]] = *cluster;
        EACH (accelerator, cluster->accelerators)
            taken[*accelerator] = true;
    }
    cluster_list groups = {0};
    for (int a = 0; a < platform->accelerator_count; a++)
        if (group_from[a].is_group)
            PUSH(arena, &groups, group_from[a]);
    return groups;
}

/* An accelerator that is in no group is one of its own, unless the platform has no groups at all. */
void platform_set_conventions(struct platform *platform, struct conventions conventions,
                              const struct platform *layout, struct arena *arena)
{
    platform->conventions = conventions;
    const cluster_list groups =
        conventions.keeps_sets_in_groups ? platform_groups(layout, arena) : (cluster_list){0};
    if (groups.count == 0) {
        if (conventions.keeps_sets_in_groups)
            notes_add(&platform->notes, arena,
                      "%s has no groups of accelerators, so " OPTION("sets_in_groups") " changes nothing.",
                      platform->name);
        return;
    }
    int *firsts = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++)
        firsts[a] = a;
    EACH (group, groups)
        EACH (accelerator, group->accelerators)
            firsts[*accelerator] = group->accelerators.items[0];
    platform->set_groups = firsts;
}

bool platform_allows_set(const struct platform *platform, int_list accelerators)
{
    for (int i = 1; platform->set_groups && i < accelerators.count; i++)
        if (platform->set_groups[accelerators.items[i]] != platform->set_groups[accelerators.items[0]])
            return false;
    return true;
}
