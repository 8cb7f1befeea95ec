/* The shards of one layer under one sharding: the tile that each computes, the regions that it reads and
 * writes, and the teams that communicate. Shards name members of a set, not accelerators, so the same layer
 * shards serve every set of that size. Where the sharding has tiles, a member has a shard for each turn. */
#pragma once

#include "mapping/follow.h"
#include "sim/workload/regions/region_index.h"

struct shard {
    int member, turn;
    int previous, next; /* the member's shards before and after it, or NONE */
    int opener;         /* the member's first shard that adds to the same part of the output */
    const struct tile *tile;
    const struct access *needs; /* by input, behind any views; of a shared input, the first piece */
    struct region made;         /* of the output, perhaps as partial results */
    struct region held; /* of the output, once those are combined; empty if a later turn adds to them */
    int ring_position;
};

/* Each team lists two or more shards, in ring order. */
typedef LIST(int_list) team_list;

/* The shards from `first` up to `end`, which run in one turn, and their teams. */
struct turn_shards {
    int first, end;
    team_list reductions, statistics;
};

struct layer_shards {
    const struct workload *workload;
    const struct assignment *assignments;
    const struct layer *layer;
    struct sharding sharding;
    struct device_mesh mesh;
    struct device_mesh held; /* the layout of the output */
    LIST(struct shard);      /* by turn, then member; members with no work have none */
    LIST(struct turn_shards) turns;
    team_list reductions;  /* teams that combine partial results */
    team_list statistics;  /* teams that exchange the statistics of a normalised dimension */
    team_list rings;       /* teams that pass shared shards round */
    LIST(int_list) pieces; /* for each distinct piece of the output, the shards that hold it */
    int shared_input;      /* or NONE */
    int phase_count;       /* 1 without shared shards */
};

struct layer_shards layer_shards_create(const struct workload *workload, const struct assignment *assignments,
                                        int layer, const struct sharding *sharding,
                                        const struct device_mesh *mesh, struct arena *arena);

/* Copies the shards for another layer of the same kind (see layer_kinds). The copy shares the regions. */
struct layer_shards layer_shards_reuse(const struct layer_shards *prototype, int layer, struct arena *arena);

/* Returns an index that finds the pieces of the output that overlap a region. */
const struct region_index *layer_shards_index_pieces(const struct layer_shards *shards, struct arena *arena);

/* Groups the shards of each turn whose tiles differ only along `dimensions`. */
team_list layer_shards_teams(const struct layer_shards *shards, dimension_set dimensions,
                             struct arena *arena);

/* Return the part of its tile that a shard computes in one phase, and the shared piece that this reads. */
struct tile shard_phase(const struct layer_shards *shards, const struct shard *shard, int phase);
struct access shard_piece(const struct layer_shards *shards, const struct shard *shard, int phase,
                          struct arena *arena);

/* Returns the memory for two buffered pieces. The first piece is counted among the inputs. Its room is one of
 * the two buffers, unless it `is_kept`. */
int64_t shard_ring_buffer_bytes(const struct layer_shards *shards, const struct shard *shard, bool is_kept,
                                struct arena *scratch);

/* Returns what the shard would load of an input from its store. Of a table of weights, that is only the rows
 * that it reads. */
int64_t shard_load_bytes(const struct layer_shards *shards, const struct shard *shard, int input);

/* Returns the size of what the shard makes. If that is partial sums, which wait for other shards or for its
 * later phases or turns, they have the width of the design's accumulator. */
int64_t shard_made_bytes(const struct layer_shards *shards, const struct shard *shard,
                         const struct design *design);

int64_t tile_statistic_bytes(const struct workload *workload, const struct layer *layer,
                             const struct tile *tile);

static inline int64_t shard_statistic_bytes(const struct layer_shards *shards, const struct shard *shard)
{
    return tile_statistic_bytes(shards->workload, shards->layer, shard->tile);
}

int64_t access_bytes(const struct workload *workload, struct access access);
