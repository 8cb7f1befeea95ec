/* Operates on sets of indices along one axis, of which boxes are made. */
#pragma once

#include "sim/base/list.h"
#include "sim/workload/regions/region.h"

typedef LIST(struct span) span_list;

/* Appends a span, which must not begin before the last one does. It is joined to that one if they meet. */
void spans_append(span_list *spans, struct span span, struct arena *arena);

static inline struct indices indices_of_list(span_list spans)
{
    return (struct indices){spans.items, spans.count};
}

static inline int64_t indices_size(struct indices indices)
{
    int64_t size = 0;
    for (int i = 0; i < indices.count; i++)
        size += span_size(indices.items[i]);
    return size;
}

struct indices indices_of_span(struct span span, struct arena *arena);
bool indices_equal(struct indices a, struct indices b);
int64_t indices_overlap(struct indices a, struct indices b);
struct indices indices_intersect(struct indices a, struct indices b, struct arena *arena);
struct indices indices_subtract(struct indices a, struct indices b, struct arena *arena);
struct indices indices_union(struct indices a, struct indices b, struct arena *arena);

/* Returns the members whose ranks, counted from 0 in rising order, lie in `positions`. */
struct indices indices_select(struct indices indices, struct span positions, struct arena *arena);

/* Returns the union of `count` copies, each `stride` past the last. `indices` must not be empty. */
struct indices indices_repeat(struct indices indices, int64_t count, int64_t stride, struct arena *arena);
