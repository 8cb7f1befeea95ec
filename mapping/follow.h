/* Rules for the layers that a mapping does not list. An unlisted view, such as a reshape, is "transparent":
 * it runs nowhere, and its readers read its source. Any other unlisted layer "follows" its first input: it
 * runs on every accelerator that holds that input, and is cut the same way. */
#pragma once

#include "mapping/device_mesh.h"

/* Throughout this file `assignments` has one item for each layer, and only their sets are read. */

bool is_transparent(const struct workload *workload, const struct assignment *assignments, int layer);

/* Part of a tensor. */
struct access {
    int tensor;
    struct region region;
};

/* Look through transparent views: return the tensor behind them, its producer, or the part that is read. */
int source_tensor(const struct workload *workload, const struct assignment *assignments, int tensor);
int source_layer(const struct workload *workload, const struct assignment *assignments, int tensor);
struct access source_access(const struct workload *workload, const struct assignment *assignments,
                            struct access access, struct arena *arena);

/* Returns the producer of the first of the layer's inputs that has one, or NONE. */
int followed_layer(const struct workload *workload, const struct assignment *assignments, int layer);

/* Returns the mesh of a layer that follows. `held` is the layout of the followed layer's output; its cuts
 * carry over to this layer's dimensions, and a cut that no dimension can take becomes replicas. Only a
 * parallel dimension takes a cut in time, which is otherwise dropped. */
struct device_mesh mesh_following(const struct workload *workload, const struct assignment *assignments,
                                  int layer, const struct device_mesh *held);

/* Returns the dimension of `layer` that is cut when this axis of its input is cut into `parts`, or NONE. */
int dimension_along(const struct workload *workload, const struct layer *layer, const struct operand *input,
                    int tensor_axis, int parts);

/* Returns the axis of the layer's output that corresponds to this dimension, or NONE. */
int output_axis(const struct workload *workload, const struct layer *layer, int dimension);

/* Returns each layer's kind, numbered from 0 in order of appearance. Layers of one kind have the same nest,
 * take the same time on any design, and read through the same kinds of transparent views. */
const int *layer_kinds(const struct workload *workload, const struct assignment *assignments,
                       struct arena *arena);
