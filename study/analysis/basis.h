/* What a result rests on: its stacks, how far each design can be trusted, and the nearest measurements. */
#pragma once

#include <jansson.h>

#include "study/result.h"

/* Where the times of compute come from. */
enum time_origin {
    ORIGIN_CALIBRATED,
    ORIGIN_BORROWED, /* the fitted parameters of another design */
    ORIGIN_TABLE,
    ORIGIN_ROOFLINE,
    ORIGIN_UNCHECKED,
    ORIGIN_STATED, /* by a profile or a task graph, whatever the design */
    ORIGIN_COUNT,
};

extern const char *const time_origin_names[ORIGIN_COUNT + 1]; /* ends with NULL */

struct nearest_table {
    const char *table;  /* NULL if nothing was compared with hardware */
    const char *design; /* on which it was measured */
    enum measured_level level;
    int64_t count;
    double mean_error, median_error; /* the second is NAN where it is not stated */
};

/* One design under one stack. */
struct basis_part {
    const char *stack;
    const char *design, *model; /* NULL for stated times */
    enum time_origin origin;
    struct nearest_table nearest;
};

/* Its parts are distinct and sorted, so it does not depend on the order in which they were added. It holds
 * copies of their texts. A zeroed one is empty. */
struct basis {
    LIST(struct basis_part);
};

/* Adds the designs on which the mapping runs a shard. */
void basis_add_mapping(struct basis *basis, const struct mapping *mapping, struct arena *arena);

/* That of the one mapping, or of all jobs of a scenario. It is empty for a task graph alone. */
struct basis basis_of(const struct result *result, struct arena *arena);

/* A basis as a sweep's results file keeps it, and the reverse, which adds to `basis`. The caller frees the
 * list. Reading fails if it is damaged, and adds nothing for NULL. */
json_t *basis_json(const struct basis *basis, struct arena *arena);
bool basis_add_json(struct basis *basis, json_t *list, struct arena *arena);
