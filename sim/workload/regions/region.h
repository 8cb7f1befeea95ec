/* A region is a set of a tensor's elements, held as a list of disjoint boxes. A box is a product of one index
 * set for each axis, so a strided window or every other channel is still one box. All are immutable, and may
 * share memory with the arguments that they were made from. */
#pragma once

#include "sim/base/arena.h"

enum { MAX_RANK = 10 };

struct shape {
    int rank;
    int64_t sizes[MAX_RANK];
};

/* A span runs from `begin` up to, but not including, `end`. */
struct span {
    int64_t begin, end;
};

static inline int64_t span_size(struct span span)
{
    return span.end - span.begin;
}

/* A set of indices. Its spans are in rising order, none is empty, and no two touch. */
struct indices {
    const struct span *items;
    int count;
};

/* No axis of a box is empty. A box of rank 0 has one element. */
struct box {
    const struct indices *axes;
    int rank;
};

/* A zeroed region is empty. */
struct region {
    const struct box *items;
    int count;
};

int64_t shape_elements(const struct shape *shape);
bool shape_equal(const struct shape *a, const struct shape *b);

/* Widens `shape` by NumPy's rule, aligning the last axes. Returns false if two sizes clash. */
bool shape_broadcast(struct shape *shape, const struct shape *other);

/* Returns the shape as a file writes it: "[1, 3, 224, 224]". */
const char *shape_text(const struct shape *shape, struct arena *arena);

/* Returns a region of one box, or an empty region if a span is empty. */
struct region region_of_spans(const struct span *spans, int rank, struct arena *arena);
struct region region_whole(const struct shape *shape, struct arena *arena);

int64_t region_volume(struct region region);

/* Returns the volume of the intersection, without allocating. This is the search's innermost loop. */
int64_t region_overlap(struct region a, struct region b);

bool region_contains(struct region outer, struct region inner);
bool region_equal(struct region a, struct region b);

struct region region_intersect(struct region a, struct region b, struct arena *arena);
struct region region_subtract(struct region a, struct region b, struct arena *arena);
struct region region_union(struct region a, struct region b, struct arena *arena);

/* Cuts `region` into `parts` disjoint and nearly equal parts, and returns part `index`. It may be empty. */
struct region region_part(struct region region, int parts, int index, struct arena *arena);

/* Returns the same elements, by row-major position, in a tensor of another shape with as many elements. */
struct region region_reshape(struct region region, const struct shape *from, const struct shape *to,
                             struct arena *arena);

/* Returns the most rows of `from` that region_reshape may join into one axis. Each may cost a span, so
 * callers use this to refuse a reshape that would take too much memory. */
int64_t reshape_row_count(const struct shape *from, const struct shape *to);
