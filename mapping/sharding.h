/* Checks that a sharding suits a layer, and works out its shared shards. With shared shards, an input that n
 * members would each hold whole is cut into n pieces, which they pass round a ring in n phases. */
#pragma once

#include "mapping/device_mesh.h"

/* Returns the input that is passed round, or NONE. It is the largest input that has the shared dimension and
 * that several members would otherwise each hold whole. */
int sharding_shared_input(const struct workload *workload, const struct layer *layer,
                          const struct sharding *sharding);

/* Returns the number of phases in which each shard runs: 1, or the size of the ring of shared shards. */
int sharding_phase_count(const struct workload *workload, const struct layer *layer,
                         const struct sharding *sharding);

/* Returns the least that a whole shard has of a dimension. */
int64_t sharding_smallest_part(const struct layer *layer, const struct sharding *sharding, int dimension);

/* Returns the number of parts into which the sharding cuts the layer's experts. */
int sharding_expert_ranks(const struct layer *layer, const struct sharding *sharding);

/* Returns what a shard holds of tokens that take `bytes`. If they come by all-to-all, that is a copy for each
 * of its experts that a token picks. */
int64_t sharding_routed_bytes(const struct layer *layer, const struct sharding *sharding, int64_t bytes);

/* Says whether the layer can be cut so. An error is placed at `place`; `error` may be NULL. */
bool sharding_check(const struct workload *workload, const struct layer *layer,
                    const struct sharding *sharding, struct place place, struct error *error);

/* The same, with no reason given. */
bool sharding_is_legal(const struct workload *workload, const struct layer *layer,
                       const struct sharding *sharding);

/* How the tiles of a shard read one operand. */
struct operand_tiling {
    int pieces; /* into which they cut it */
    int loads;  /* how often a tile needs another piece than the tile before */
};

struct operand_tiling sharding_operand_tiling(const struct sharding *sharding, const struct operand *operand);

/* Returns the layer's largest weight, or NULL if it has none. Tiles do not cut a NULL operand. */
const struct operand *layer_largest_weight(const struct workload *workload, const struct layer *layer);

/* Returns the work of the first member's first tile. Cuts in proportions are taken as even. */
struct work sharding_first_work(const struct workload *workload, const struct layer *layer,
                                const struct sharding *sharding, struct arena *scratch);
