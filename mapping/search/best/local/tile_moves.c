/* Tiles are varied one cut at a time. */
#include "mapping/search/best/local/tile_moves.h"

#include "mapping/search/best/tiling/unit_tiles.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

/* More tiles than memory needs hide ever less of the first load, and slow every replay. */
enum { ENOUGH_TILES = 32 };

bool selection_is_tiled(const struct search *search, const struct selection *selection)
{
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (selection->choices[unit]->sharding.tile_cut_count > 0)
            return true;
    return selection->prefetches;
}

bool take_tiles(const struct search *search, int unit, const struct sharding *old, struct sharding *sharding)
{
    const struct layer *layer = unit_layer(search->graph, unit);
    sharding->weights = old->weights;
    sharding->activations = old->activations;
    for (int c = 0; c < old->tile_cut_count; c++)
        set_tile_cut(layer, sharding, old->tiles[c].dimension, old->tiles[c].parts);
    sharding->is_depth_first = old->is_depth_first && sharding->tile_cut_count > 0;
    return sharding_is_legal(search->workload, layer, sharding);
}

static bool vary_count(struct random *random, const struct layer *layer, struct sharding *sharding)
{
    const bool is_new = sharding->tile_cut_count == 0 || random_chance(random, 0.25);
    const struct cut cut = is_new ? (struct cut){random_below(random, layer->dimension_count), 1}
                                  : sharding->tiles[random_below(random, sharding->tile_cut_count)];
    const int counts[] = {2 * cut.parts, cut.parts + 1, cut.parts / 2, cut.parts - 1};
    const int before = sharding_tile_count(sharding);
    set_tile_cut(layer, sharding, cut.dimension, counts[random_below(random, is_new ? 1 : LENGTH(counts))]);
    sharding->is_depth_first = sharding->is_depth_first && sharding->tile_cut_count > 0;
    return sharding_tile_count(sharding) <= max_int64(before, ENOUGH_TILES);
}

bool vary_tiles(struct search *search, int unit, struct sharding *sharding, struct selection *selection)
{
    struct random *random = &search->random;
    if (random_chance(random, 0.02)) {
        selection->prefetches = !selection->prefetches && platform_backing_store(search->platform, 0) != NONE;
        return false;
    }
    if (random_chance(random, 0.2)) {
        sharding->is_depth_first = !sharding->is_depth_first;
        return sharding->tile_cut_count > 0;
    }
    if (sharding->tile_cut_count < 2 || random_chance(random, 0.8))
        return vary_count(random, unit_layer(search->graph, unit), sharding);
    const struct cut outer = sharding->tiles[0];
    sharding->tiles[0] = sharding->tiles[1];
    sharding->tiles[1] = outer;
    return true;
}
