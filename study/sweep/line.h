/* A point's line, as a worker sends it and a results file keeps it. It is the summary of the point's own
 * result, and under "offers" those of its mapping at other points (see offers.h). Under "basis" it has what
 * its own result rests on. */
#pragma once

#include "study/sweep/sweep.h"

#define OFFERS_KEY "offers"
#define BASIS_KEY "basis"

/* Takes in the line of one of the shard's points that is still to do, and refuses any other. `line` is NULL
 * if it was not JSON. Each point keeps the best of its own result and the offers to it. Of equals, it keeps
 * its own, or else that from the lowest point, so the order of the lines does not matter.
 *
 * Offers that lose to what the sweep has already can never be taken, and are removed from `line`. */
bool sweep_take_line(struct sweep *sweep, struct sweep_shard shard, json_t *line, struct place place,
                     struct arena *arena, struct error *error);
