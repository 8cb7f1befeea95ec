/* One layer, dealt out: its shards, what each needs and holds, and which of them work together.
 * A spread knows members of a set, not accelerators, so one serves every set of its size. */
#pragma once

#include "mapping/follow.h"
#include "sim/workload/regions/region_index.h"

struct shard {
    int member;
    const struct tile *tile;
    const struct access *needs; /* one an input, at its source; of a shared input, the first piece */
    struct region made;         /* of the output, perhaps as partial results */
    struct region held;         /* of the output, once those are combined */
    int ring_position;
};

/* Each lists two or more shards, in ring order. */
typedef LIST(int_list) team_list;

struct layer_shards {
    const struct workload *workload;
    const struct assignment *assignments;
    const struct layer *layer;
    struct sharding sharding;
    struct device_mesh mesh;
    struct device_mesh held; /* how the output lies */
    LIST(struct shard);      /* members with no work have none */
    team_list reductions;    /* combine partial results */
    team_list statistics;    /* exchange those of a normalised dimension */
    team_list rings;         /* pass shared shards round */
    LIST(int_list) pieces;   /* the shards that hold each distinct part of the output: one or more */
    int shared_input;        /* or NONE */
    int phase_count;         /* 1 without shared shards */
};

struct layer_shards layer_shards_create(const struct workload *workload, const struct assignment *assignments,
                                        int layer, const struct sharding *sharding,
                                        const struct device_mesh *mesh, struct arena *arena);

/* The same spread for a layer that is alike, and reads through views that are alike. It shares the regions.
 */
struct layer_shards layer_shards_reuse(const struct layer_shards *prototype, int layer, struct arena *arena);

/* Finds which of its pieces meet a region. */
const struct region_index *layer_shards_index_pieces(const struct layer_shards *shards, struct arena *arena);

/* The shards that differ only in how `dimensions` are cut. */
team_list layer_shards_teams(const struct layer_shards *shards, dimension_set dimensions,
                             struct arena *arena);

/* The part of its tile that a shard computes in one phase, and the piece of the shared input for that. */
struct tile shard_phase(const struct layer_shards *shards, const struct shard *shard, int phase);
struct access shard_piece(const struct layer_shards *shards, const struct shard *shard, int phase,
                          struct arena *arena);

/* Two pieces are buffered. This is what they take beyond the first piece, whose room is used again. */
int64_t shard_ring_buffer_bytes(const struct layer_shards *shards, const struct shard *shard,
                                struct arena *scratch);

/* What the shard contributes to its team's exchange of statistics. */
int64_t shard_statistic_bytes(const struct layer_shards *shards, const struct shard *shard);

int64_t access_bytes(const struct workload *workload, struct access access);
