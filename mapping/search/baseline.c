/* The platform's largest groups of accelerators (see clusters.h) are the sets. Each takes an equal share of
 * the layers, and the design that computes them fastest. A layer is cut along its two longest dimensions. */
#include "mapping/search/baseline.h"
#include "mapping/search/designs.h"
#include "sim/base/number.h"

/* Returns the platform's groups; if it has fewer than two, its halves. */
static cluster_list baseline_sets(const struct platform *platform, struct arena *arena)
{
    const cluster_list groups = platform_groups(platform, arena);
    if (groups.count >= 2)
        return groups;
    const int_list all = platform_clusters(platform, arena).items[0].accelerators;
    const int half = (all.count + 1) / 2;
    cluster_list halves = {0};
    PUSH(arena, &halves, (struct cluster){{all.items, half}});
    if (half < all.count)
        PUSH(arena, &halves, (struct cluster){{all.items + half, all.count - half}});
    return halves;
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
    const cluster_list sets = baseline_sets(search->platform, search->arena);
    for (int s = 0; s < sets.count; s++) {
        const int_list accelerators = sets.items[s].accelerators;
        const int first = (int)even_cut(unit_count, sets.count, s);
        const int end = (int)even_cut(unit_count, sets.count, s + 1);
        const int set = estimator_add_set(search->estimator, accelerators);
        EACH (accelerator, accelerators)
            selection.designs[*accelerator] = fastest_design(search, *accelerator, first, end);
        for (int unit = first; unit < end; unit++) {
            const struct sharding sharding =
                baseline_sharding(unit_layer(search->graph, unit), accelerators.count);
            selection.choices[unit] = set_runs_unit(search, accelerators, selection.designs, unit)
                                          ? estimator_choice(search->estimator, unit, set, &sharding)
                                          : NULL;
        }
    }
    for (int unit = 0; unit < unit_count; unit++)
        if (!selection.choices[unit])
            selection.choices[unit] = whole_on_fastest(search, selection.designs, unit);
    return selection;
}

/* Every search replays it first, so nothing is left to do. */
bool search_baseline(struct search *search, struct error *error)
{
    (void)error;
    evaluator_count(search->evaluator, 1);
    return true;
}
