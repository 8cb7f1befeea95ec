/* Chooses the tiles with which one unit fits in some room, by a rough model of its first member. */
#pragma once

#include "mapping/search/best/tiling/needs.h"

/* A unit with its cuts and the storage of its weights, and all that its tiles depend on. */
struct untiled_unit {
    const struct workload *workload;
    const struct layer *layer;
    struct sharding sharding;
    const struct design *design;
    const struct unit_needs *needs; /* the next unit's follow */
    struct work work;               /* of the whole shard */
    double store_s_per_byte;
    double turn_s; /* what one more tile costs, beside its compute and its loads */
    int64_t room_bytes;
    bool is_fixed; /* by the user */
};

struct unit_tiles {
    struct sharding sharding;
    double added_s; /* by tiles, and by loading activations */
    double over_bytes;
};

/* Doubles the tiles along one dimension after another, until the unit fits or none helps. */
struct unit_tiles choose_unit_tiles(const struct untiled_unit *unit, bool loads_inputs, bool spills_output);

/* Returns the time that the sharding's tiles add to the compute of the whole shard. `tile` is the first. */
double tiles_added_s(const struct untiled_unit *unit, const struct sharding *sharding,
                     const struct work *tile);

/* Cuts the dimension into so many tiles, or as many as the smallest shard allows. 1 or less removes the cut.
 */
void set_tile_cut(const struct layer *layer, struct sharding *sharding, int dimension, int parts);
