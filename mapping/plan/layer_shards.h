/* The shards of one layer under one sharding: the tile that each computes, the regions that it reads and
 * writes, and the teams that communicate. Shards name members of a set, not accelerators, so the same layer
 * shards serve every set of that size. */
#pragma once

#include "mapping/follow.h"
#include "sim/workload/regions/region_index.h"

struct shard {
    int member;
    const struct tile *tile;
    const struct access *needs; /* by input, behind any views; of a shared input, the first piece */
    struct region made;         /* of the output, perhaps as partial results */
    struct region held;         /* of the output, once those are combined */
    int ring_position;
};

/* Each team lists two or more shards, in ring order. */
typedef LIST(int_list) team_list;

struct layer_shards {
    const struct workload *workload;
    const struct assignment *assignments;
    const struct layer *layer;
    struct sharding sharding;
    struct device_mesh mesh;
    struct device_mesh held; /* the layout of the output */
    LIST(struct shard);      /* members with no work have none */
    team_list reductions;    /* teams that combine partial results */
    team_list statistics;    /* teams that exchange the statistics of a normalised dimension */
    team_list rings;         /* teams that pass shared shards round */
    LIST(int_list) pieces;   /* for each distinct piece of the output, the shards that hold it */
    int shared_input;        /* or NONE */
    int phase_count;         /* 1 without shared shards */
};

struct layer_shards layer_shards_create(const struct workload *workload, const struct assignment *assignments,
                                        int layer, const struct sharding *sharding,
                                        const struct device_mesh *mesh, struct arena *arena);

/* Copies the shards for another layer of the same kind (see layer_kinds). The copy shares the regions. */
struct layer_shards layer_shards_reuse(const struct layer_shards *prototype, int layer, struct arena *arena);

/* Returns an index that finds the pieces of the output that overlap a region. */
const struct region_index *layer_shards_index_pieces(const struct layer_shards *shards, struct arena *arena);

/* Groups the shards whose tiles differ only along `dimensions`. */
team_list layer_shards_teams(const struct layer_shards *shards, dimension_set dimensions,
                             struct arena *arena);

/* Return the part of its tile that a shard computes in one phase, and the shared piece that this reads. */
struct tile shard_phase(const struct layer_shards *shards, const struct shard *shard, int phase);
struct access shard_piece(const struct layer_shards *shards, const struct shard *shard, int phase,
                          struct arena *arena);

/* Returns the memory for two buffered pieces, less the first piece, which is counted among the inputs. */
int64_t shard_ring_buffer_bytes(const struct layer_shards *shards, const struct shard *shard,
                                struct arena *scratch);

/* Returns what the shard would load of an input from its store. Of a table of weights, that is only the rows
 * that it reads. */
int64_t shard_load_bytes(const struct layer_shards *shards, const struct shard *shard, int input);

/* Returns the size of what the shard makes. If that is partial sums, which wait for other shards or for its
 * later phases, they have the width of the design's accumulator. */
int64_t shard_made_bytes(const struct layer_shards *shards, const struct shard *shard,
                         const struct design *design);

int64_t shard_statistic_bytes(const struct layer_shards *shards, const struct shard *shard);

int64_t access_bytes(const struct workload *workload, struct access access);
