/* Finds the shards whose times a `table` design had to infer from other shapes. */
#pragma once

#include "mapping/mapping.h"

struct missing_shape {
    const struct design *design;
    const char *layer; /* the first that has it */
    struct work work;
    int64_t shard_count;
};

struct missing_shapes {
    LIST(struct missing_shape);
    const int64_t *timed_counts; /* by design: the shards with MACs, if it is a table */
};

/* A phase of shared shards, and each product of the backward pass, counts as a shard. Micro-batches of one
 * size count once. */
struct missing_shapes missing_shapes_of(const struct mapping *mapping, struct arena *arena);

/* Adds a note for each design that lacks any. */
void missing_shapes_note(const struct missing_shapes *shapes, const struct platform *platform,
                         name_list *notes, struct arena *arena);
