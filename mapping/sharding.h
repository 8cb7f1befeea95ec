/* What a sharding means for a layer: which input it shares, and whether the layer can be cut so. */
#pragma once

#include "mapping/device_mesh.h"

/* The input that shared shards pass round: of those with that dimension which several members would each
 * hold whole, the largest. NONE if there is none. */
int sharding_shared_input(const struct workload *workload, const struct layer *layer,
                          const struct sharding *sharding);

/* Returns the number of phases in which each shard runs: 1, or the size of the ring of shared shards. */
int sharding_phase_count(const struct workload *workload, const struct layer *layer,
                         const struct sharding *sharding);

/* Whether the layer can be cut so. An error is placed at `place`; `error` may be NULL. */
bool sharding_check(const struct workload *workload, const struct layer *layer,
                    const struct sharding *sharding, struct place place, struct error *error);

/* The same, with no reason given. */
bool sharding_is_legal(const struct workload *workload, const struct layer *layer,
                       const struct sharding *sharding);
