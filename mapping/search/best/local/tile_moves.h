/* The local search's changes to a mapping with tiles. */
#pragma once

#include "mapping/search/method.h"

/* Says whether the selection has tiles, or prefetches. */
bool selection_is_tiled(const struct search *search, const struct selection *selection);

/* Gives a unit's new sharding the tiles and the storage of its old one, with fewer tiles where its shards are
 * too small for them. Returns false if it cannot have tiles. */
bool take_tiles(const struct search *search, int unit, const struct sharding *old, struct sharding *sharding);

/* Makes a random change to the unit's tiles, and says whether it did. It may turn prefetching on or off
 * instead. */
bool vary_tiles(struct search *search, int unit, struct sharding *sharding, struct selection *selection);
