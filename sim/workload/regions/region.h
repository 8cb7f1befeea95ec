/* Sets of a tensor's elements. A box is a product of one index set an axis, so a strided window or every
 * other channel is still one box; a region is a list of disjoint boxes. All are immutable and may share
 * memory with the arguments that they were made from. */
#pragma once

#include "sim/base/arena.h"

enum { MAX_RANK = 10 };

struct shape {
    int rank;
    int64_t sizes[MAX_RANK];
};

/* From `begin` up to, and without, `end`. */
struct span {
    int64_t begin, end;
};

static inline int64_t span_size(struct span span)
{
    return span.end - span.begin;
}

/* Spans in rising order, none empty and no two touching. */
struct indices {
    const struct span *items;
    int count;
};

/* No axis is empty. A box of rank 0 has one element. */
struct box {
    const struct indices *axes;
    int rank;
};

/* Zero-initialised, it is empty. */
struct region {
    const struct box *items;
    int count;
};

int64_t shape_elements(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);

/* Widens `shape` by NumPy's rule, aligning the last axes. False where two sizes clash. */
bool shape_broadcast(struct shape *shape, const struct shape *other);

/* As in a file: "[1, 3, 224, 224]". */
const char *shape_text(const struct shape *shape, struct arena *arena);

/* One box, or none if a span is empty. */
struct region region_of_spans(const struct span *spans, int rank, struct arena *arena);
struct region region_whole(const struct shape *shape, struct arena *arena);

int64_t region_volume(struct region region);

/* The volume of the intersection, with no allocation. This is the search's innermost loop. */
int64_t region_overlap(struct region a, struct region b);

bool region_contains(struct region outer, struct region inner);
bool region_equal(struct region a, struct region b);

struct region region_intersect(struct region a, struct region b, struct arena *arena);
struct region region_subtract(struct region a, struct region b, struct arena *arena);
struct region region_union(struct region a, struct region b, struct arena *arena);

/* Part `index` of `parts` disjoint and nearly equal parts that make up `region`. It may be empty. */
struct region region_part(struct region region, int parts, int index, struct arena *arena);

/* The same elements, by row-major position, in a tensor of another shape with as many elements. */
struct region region_reshape(struct region region, const struct shape *from, const struct shape *to,
                             struct arena *arena);

/* The most rows of `from` that region_reshape may lay end to end, at a span each. */
int64_t reshape_row_count(const struct shape *from, const struct shape *to);
