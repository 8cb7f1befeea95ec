/* A device mesh says which tile of a layer's loop nest each member of a set computes. Members are positions
 * in the set, from 0. Those with the same tile are replicas. A team is the members whose tiles differ only
 * along some given dimensions, such as those that add up each other's partial sums.
 *
 * Cuts in time divide each member's part further, into tiles that it computes in turns, numbered from 0. */
#pragma once

#include "mapping/mapping.h"
#include "sim/workload/nest.h"

/* A set of a layer's dimensions, one bit each. */
typedef uint32_t dimension_set;

/* Member m takes part (m / stride) mod parts. For a cut in time, m is the turn. */
struct mesh_cut {
    struct cut cut;
    int stride;
    bool is_in_time;
};

/* A dimension that is cut twice is cut in the order listed. */
struct device_mesh {
    struct mesh_cut cuts[2 * MAX_DIMENSIONS];
    int cut_count;
    int size; /* members */
};

/* Returns where each part of a dimension of `size` begins, and then where the last ends. The parts are even,
 * or follow the cut's proportions, rounded by largest remainder. */
const int64_t *cut_bounds(const struct cut *cut, int64_t size, struct arena *arena);

struct device_mesh mesh_of_sharding(const struct sharding *sharding);

int mesh_turn_count(const struct device_mesh *mesh);

/* Gives the cuts in time their strides, once some have been added or removed. */
void mesh_number_turns(struct device_mesh *mesh);

/* Return the first and the last of the turns whose tiles differ from this one's only along `dimensions`. */
int mesh_first_turn(const struct device_mesh *mesh, dimension_set dimensions, int turn);
int mesh_last_turn(const struct device_mesh *mesh, dimension_set dimensions, int turn);

/* Returns the layout of the output once partial results are combined. An all-reduce turns the cuts of reduced
 * dimensions into replicas; a reduce-scatter turns them into cuts of the scattered dimension. */
struct device_mesh mesh_after_reduction(const struct device_mesh *mesh, const struct layer *layer,
                                        const struct sharding *sharding);

/* Returns the first member's first tile, which is the largest. The cuts must be even. */
struct tile mesh_first_tile(const struct device_mesh *mesh, const struct layer *layer);

/* Returns all the tiles, by turn and then member. */
const struct tile *mesh_tiles(const struct device_mesh *mesh, const struct tile *whole,
                              struct arena *scratch);

dimension_set dimensions_of_kind(const struct layer *layer, enum dimension_kind kind);
dimension_set dimensions_absent_from(const struct layer *layer, const struct operand *operand);

/* Return the size of a team along `dimensions`, and the first member of the team that `member` is in. */
int mesh_team_size(const struct device_mesh *mesh, dimension_set dimensions);

int mesh_team_first(const struct device_mesh *mesh, dimension_set dimensions, int member);
