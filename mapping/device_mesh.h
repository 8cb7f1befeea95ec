/* A lattice deals a nest out to the members of a set. Members that no cut tells apart are replicas. */
#pragma once

#include "mapping/mapping.h"
#include "sim/workload/nest.h"

/* Member m takes part (m / stride) mod parts. */
struct mesh_cut {
    struct cut cut;
    int stride;
};

/* A dimension that is cut twice is cut in the order listed. */
struct device_mesh {
    struct mesh_cut cuts[MAX_DIMENSIONS];
    int cut_count;
    int size; /* members */
};

/* Where each part of a dimension of `size` begins, and then where the last ends: evenly, or in proportion by
 * largest remainder. */
const int64_t *cut_bounds(const struct cut *cut, int64_t size, struct arena *arena);

struct device_mesh mesh_of_sharding(const struct sharding *sharding);

/* How the output lies once partial results are combined: an all-reduce turns the cuts of reduced dimensions
 * into replicas, and a reduce-scatter into cuts of the scattered dimension. */
struct device_mesh mesh_after_reduction(const struct device_mesh *mesh, const struct layer *layer,
                                        const struct sharding *sharding);

/* Returns the first member's part of the layer, which is the largest. The cuts must be even. */
struct tile mesh_first_tile(const struct device_mesh *mesh, const struct layer *layer);

/* Every member's, without working out the proportions anew for each. */
const struct tile *mesh_tiles(const struct device_mesh *mesh, const struct tile *whole,
                              struct arena *scratch);

/* A set of a layer's dimensions, one bit each. */
typedef uint32_t dimension_set;

dimension_set dimensions_of_kind(const struct layer *layer, enum dimension_kind kind);
dimension_set dimensions_absent_from(const struct layer *layer, const struct operand *operand);

/* How many members differ from any one only in how `dimensions` are cut. */
int mesh_team_size(const struct device_mesh *mesh, dimension_set dimensions);

/* The first of the members that differ from `member` only in how `dimensions` are cut. */
int mesh_team_first(const struct device_mesh *mesh, dimension_set dimensions, int member);
