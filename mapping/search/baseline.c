/* The platform's largest groups of accelerators (see clusters.h) are the sets. Each takes an equal share of
 * the layers, and the design that computes them fastest. A layer is cut along its two longest dimensions. */
#include "mapping/search/baseline.h"
#include "mapping/search/designs.h"
#include "sim/base/number.h"

typedef LIST(int_list) set_list;

/* Returns the largest groups short of the whole platform; if it has none, its two halves. */
static set_list baseline_sets(const struct platform *platform, struct arena *arena)
{
    const cluster_list clusters = platform_clusters(platform, arena);
    const int_list all = clusters.items[0].accelerators;
    int_list *group_from = NEW_ARRAY(arena, int_list, all.count);
    bool *taken = NEW_ARRAY(arena, bool, all.count);
    for (const struct cluster *cluster = clusters.items + 1; cluster < clusters.items + clusters.count;
         cluster++) {
        if (!cluster->is_group || cluster->accelerators.count == 1 || taken[cluster->accelerators.items[0]])
            continue;
        group_from[cluster->accelerators.items[0]] = cluster->accelerators;
        EACH (accelerator, cluster->accelerators)
            taken[*accelerator] = true;
    }
    set_list sets = {0};
    for (int a = 0; a < all.count; a++)
        if (group_from[a].count > 0)
            PUSH(arena, &sets, group_from[a]);
    if (sets.count >= 2)
        return sets;

    const int half = (all.count + 1) / 2;
    sets.count = 0;
    PUSH(arena, &sets, (int_list){all.items, half});
    if (half < all.count)
        PUSH(arena, &sets, (int_list){all.items + half, all.count - half});
    return sets;
}

static int longest_dimension(const struct layer *layer, int other_than)
{
    int longest = NONE;
    for (int d = 0; d < layer->dimension_count; d++)
        if (d != other_than && layer->dimensions[d].kind != DIMENSION_SEQUENTIAL &&
            (longest == NONE || layer->dimensions[d].size > layer->dimensions[longest].size))
            longest = d;
    return longest;
}

static void add_cut(struct sharding *sharding, const struct layer *layer, int dimension, int parts)
{
    const int possible = dimension == NONE ? 1 : (int)min_int64(parts, layer->dimensions[dimension].size);
    if (possible > 1)
        sharding->cuts[sharding->cut_count++] = (struct cut){dimension, possible, NULL};
}

/* Factors `count` as evenly as it can, and gives the longer dimension the larger factor. */
struct sharding baseline_sharding(const struct layer *layer, int count)
{
    const int first = longest_dimension(layer, NONE);
    const int second = longest_dimension(layer, first);
    int fewer = 1;
    for (int parts = 2; second != NONE && parts * parts <= count; parts++)
        if (count % parts == 0 && parts <= layer->dimensions[second].size)
            fewer = parts;
    struct sharding sharding = sharding_whole();
    add_cut(&sharding, layer, first, count / fewer);
    add_cut(&sharding, layer, second, fewer);
    return sharding;
}

struct selection baseline_selection(struct search *search)
{
    const int unit_count = search->graph->units.count;
    const struct selection selection = selection_create(search->estimator, search->arena);
    const set_list sets = baseline_sets(search->platform, search->arena);
    for (int s = 0; s < sets.count; s++) {
        const int first = (int)even_cut(unit_count, sets.count, s);
        const int end = (int)even_cut(unit_count, sets.count, s + 1);
        const int set = estimator_add_set(search->estimator, sets.items[s]);
        EACH (accelerator, sets.items[s])
            selection.designs[*accelerator] = fastest_design(search, *accelerator, first, end);
        for (int unit = first; unit < end; unit++) {
            const struct sharding sharding =
                baseline_sharding(unit_layer(search->graph, unit), sets.items[s].count);
            selection.choices[unit] = estimator_choice(search->estimator, unit, set, &sharding);
        }
    }
    return selection;
}

/* Every search replays it first, so nothing is left to do. */
bool search_baseline(struct search *search, struct error *error)
{
    (void)error;
    evaluator_count(search->evaluator, 1);
    return true;
}
