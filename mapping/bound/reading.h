/* Finds whether a layer reads an input evenly. It does if each output element can be given an equal part of
 * the input, such that the element depends on its part and the parts cover the input once. */
#pragma once

#include "sim/workload/workload.h"

/* An axis on which windows overlap. A task that has only some of the taps may not read its outputs' parts.
 * The two figures say what that costs; docs/internals/bound.md derives them. */
struct overlap {
    int position, tap; /* dimensions */
    double padding;    /* the positions' worth of points that count for nothing */
    double density;    /* the least share of the nest that a task has, for each share of the input */
};

struct reading {
    bool is_even;
    struct overlap overlaps[MAX_RANK];
    int overlap_count;
};

struct reading reading_of(const struct layer *layer, const struct operand *input);
