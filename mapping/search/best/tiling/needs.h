/* Measures how much memory the activations of a selection take around each unit, before it has any tiles. */
#pragma once

#include "mapping/device_mesh.h"
#include "mapping/search/best/initial/fit.h"

/* Each figure is for the fullest of the unit's members. A unit's time runs until the next unit's first layer.
 */
struct unit_needs {
    int64_t entry_bytes; /* live when it begins */
    int64_t fixed_bytes; /* of those, what stays within one unit, and so cannot be spilled */
    int64_t peak_bytes;
    int64_t made_bytes;     /* the outputs of the layers in its time, and the further inputs of followers */
    dimension_set followed; /* of its first layer: those along which all its followers take its tiles */
};

/* Returns one item for each unit and a zeroed one for the end, or NULL if the mapping is too large to plan.
 */
const struct unit_needs *measure_needs(const struct search *search, const struct selection *selection,
                                       struct arena *arena);

/* Returns by how much each unit's steps overfill an accelerator at most, or NULL if the mapping is too large
 * to plan. It also fills in the footprint. */
const int64_t *measure_excesses(const struct search *search, const struct selection *selection,
                                struct footprint *footprint, struct arena *arena);
