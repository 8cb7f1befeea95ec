/* Layers that a mapping leaves out. A view runs nowhere: its readers read its source. Any other runs on
 * every holder of its first input, cut the same way. */
#pragma once

#include "mapping/device_mesh.h"

/* `assignments` has one for each layer throughout; only their sets are looked at. */

bool is_transparent(const struct workload *workload, const struct assignment *assignments, int layer);

/* Part of a tensor. */
struct access {
    int tensor;
    struct region region;
};

/* The tensor that really is read, behind any transparent views, and the same for a part of it. */
int source_tensor(const struct workload *workload, const struct assignment *assignments, int tensor);
int source_layer(const struct workload *workload, const struct assignment *assignments, int tensor);
struct access source_access(const struct workload *workload, const struct assignment *assignments,
                            struct access access, struct arena *arena);

/* The producer of the first of the layer's inputs that has one, or NONE. */
int followed_layer(const struct workload *workload, const struct assignment *assignments, int layer);

/* Carries the cuts of `held`, the way the followed layer's output lies, over to the follower's dimensions.
 * A cut that no dimension can take becomes replicas. */
struct device_mesh mesh_following(const struct workload *workload, const struct assignment *assignments,
                                  int layer, const struct device_mesh *held);

/* The dimension of `layer` that a cut of its input's axis into `parts` becomes, or NONE. */
int dimension_along(const struct workload *workload, const struct layer *layer, const struct operand *input,
                    int tensor_axis, int parts);

/* The axis of the layer's output that is this dimension, or NONE. */
int output_axis(const struct workload *workload, const struct layer *layer, int dimension);

/* Numbers the layers from 0 in order of first appearance, so that layers of one kind get the same number.
 * They have the same nest, look the same to a design, and read through the same kinds of transparent views.
 */
const int *layer_kinds(const struct workload *workload, const struct assignment *assignments,
                       struct arena *arena);
