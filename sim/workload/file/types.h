/* Gives weights, caches and products the types that a workload states for them, in place of its `dtype`. */
#pragma once

#include "sim/workload/operators/builder.h"

/* Rewrites the settings as the options ask, before they are read. It may change their `dtype`. */
bool types_apply_options(struct setting *root, struct workload_options *options, name_list *notes,
                         struct arena *arena, struct error *error);

/* Read the types of the layer that was just built, or of the weight that was just declared. */
bool types_read_layer(struct layer_builder *builder);
bool types_read_declared(struct layer_builder *builder, const struct setting *declaration);

/* Reads the types for the whole workload. `is_multiplied` says, by tensor, whether MACs multiply by it. */
bool types_read_defaults(struct layer_builder *builder, const struct setting *root,
                         const bool *is_multiplied);
