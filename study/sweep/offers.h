/* An offer is the mapping that was found at one point of a sweep, with the figures that it gives at another.
 * The worker that searched a point makes its offers, and line.h says which of them are taken. */
#pragma once

#include "sim/base/table.h"
#include "study/sweep/setup.h"

/* What one worker keeps from point to point. It must be given its points in rising order. */
struct offerer {
    const struct sweep_setup *setup;
    struct table last_finders; /* by a mapping's text: the last point at which this worker found it */
    struct arena *arena;
};

/* Appends to the array `offers` a summary for each neighbour of `point` at which the mapping is valid,
 * fits and meets the limits. Only a failure of the system is a failure. */
bool offers_make(struct offerer *offerer, int point, const char *mapping_text, json_t *offers,
                 struct arena *arena, struct error *error);
