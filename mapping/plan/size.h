/* Predicts the size of a plan cheaply, so that one too large for memory is refused before it is made. */
#pragma once

#include "mapping/plan/plan.h"

/* The limit on shards and moves together, for one micro-batch. Each costs a few kB by the time that it has
 * been lowered, checked and replayed. */
enum { MOST_PLANNED = 4000000 };

/* Returns that limit, or a quarter of it if tasks wait for room, as each then has gates and buffers too. */
int64_t plan_size_limit(const struct mapping *mapping);

/* Counts a shard once for each phase and tile. An unlisted layer is taken to have as many as the layer it
 * follows. */
int64_t plan_count_shards(const struct mapping *mapping, const struct staging *staging);

/* Predicts how much it costs to replay one micro-batch of inference, in about microseconds of processor time.
 * It comes from counts alone, so a search that goes by it repeats. */
int64_t plan_replay_work(const struct plan *plan);
int64_t flows_work(int64_t together); /* that of so many flows at once */

/* Returns true only if the traffic is sure to take over `most_moves`. It reads only the prototypes'
 * shards. */
bool plan_outgrows(const struct plan *plan, int64_t most_moves);
