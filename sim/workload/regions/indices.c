/* Implements sets of indices. Their spans are sorted, so an operation on two sets is one walk along both. */
#include "sim/workload/regions/indices.h"

#include <stdlib.h>
#include <string.h>

#include "sim/base/number.h"

static struct span span_intersect(struct span a, struct span b)
{
    return (struct span){max_int64(a.begin, b.begin), min_int64(a.end, b.end)};
}

void spans_append(span_list *spans, struct span span, struct arena *arena)
{
    if (span.begin >= span.end)
        return;
    struct span *last = spans->count > 0 ? &spans->items[spans->count - 1] : NULL;
    if (last && span.begin <= last->end)
        last->end = max_int64(last->end, span.end);
    else
        PUSH(arena, spans, span);
}

/* Returns a list that takes `capacity` spans without growing. */
static span_list spans_with_room(int capacity, struct arena *arena)
{
    return (span_list){NEW_ARRAY(arena, struct span, capacity), 0, capacity};
}

struct indices indices_of_span(struct span span, struct arena *arena)
{
    if (span.begin >= span.end)
        return (struct indices){0};
    return (struct indices){COPY_ARRAY(arena, struct span, &span, 1), 1};
}

bool indices_equal(struct indices a, struct indices b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, (size_t)a.count * sizeof *a.items) == 0);
}

int64_t indices_overlap(struct indices a, struct indices b)
{
    int64_t overlap = 0;
    for (int i = 0, j = 0; i < a.count && j < b.count;) {
        overlap += max_int64(0, span_size(span_intersect(a.items[i], b.items[j])));
        if (a.items[i].end < b.items[j].end)
            i++;
        else
            j++;
    }
    return overlap;
}

static bool one_span_covers(struct indices outer, struct indices inner)
{
    return outer.count == 1 && inner.count > 0 && outer.items[0].begin <= inner.items[0].begin &&
           inner.items[inner.count - 1].end <= outer.items[0].end;
}

struct indices indices_intersect(struct indices a, struct indices b, struct arena *arena)
{
    if (a.count == 0 || one_span_covers(b, a))
        return a;
    if (b.count == 0 || one_span_covers(a, b))
        return b;
    span_list common = spans_with_room(a.count + b.count - 1, arena);
    for (int i = 0, j = 0; i < a.count && j < b.count;) {
        spans_append(&common, span_intersect(a.items[i], b.items[j]), arena);
        if (a.items[i].end < b.items[j].end)
            i++;
        else
            j++;
    }
    return indices_of_list(common);
}

struct indices indices_subtract(struct indices a, struct indices b, struct arena *arena)
{
    if (one_span_covers(b, a))
        return (struct indices){0};
    span_list rest = spans_with_room(a.count + b.count, arena);
    for (int i = 0, j = 0; i < a.count; i++) {
        struct span span = a.items[i];
        for (; j < b.count && b.items[j].begin < span.end; j++) {
            spans_append(&rest, (struct span){span.begin, b.items[j].begin}, arena);
            span.begin = max_int64(span.begin, b.items[j].end);
            if (b.items[j].end > span.end)
                break; /* it may cut the next span too */
        }
        spans_append(&rest, span, arena);
    }
    return indices_of_list(rest);
}

struct indices indices_union(struct indices a, struct indices b, struct arena *arena)
{
    span_list all = spans_with_room(a.count + b.count, arena);
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        bool from_a = j == b.count || (i < a.count && a.items[i].begin < b.items[j].begin);
        spans_append(&all, from_a ? a.items[i++] : b.items[j++], arena);
    }
    return indices_of_list(all);
}

struct indices indices_select(struct indices indices, struct span positions, struct arena *arena)
{
    span_list chosen = {0};
    int64_t position = 0;
    for (int i = 0; i < indices.count && position < positions.end; i++) {
        struct span span = indices.items[i];
        int64_t shift = span.begin - position;
        struct span wanted = {positions.begin + shift, positions.end + shift};
        spans_append(&chosen, span_intersect(span, wanted), arena);
        position += span_size(span);
    }
    return indices_of_list(chosen);
}

static int compare_begins(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

struct indices indices_repeat(struct indices indices, int64_t count, int64_t stride, struct arena *arena)
{
    if (count == 1)
        return indices;
    struct span hull = {indices.items[0].begin, indices.items[indices.count - 1].end};
    if (indices.count == 1 && stride <= span_size(hull))
        return indices_of_span((struct span){hull.begin, hull.end + (count - 1) * stride}, arena);

    int64_t total = count * indices.count;
    struct span *copies = NEW_ARRAY(arena, struct span, total);
    for (int64_t copy = 0, next = 0; copy < count; copy++)
        EACH (span, indices)
            copies[next++] = (struct span){span->begin + copy * stride, span->end + copy * stride};
    if (stride < span_size(hull))
        qsort(copies, (size_t)total, sizeof *copies, compare_begins);
    span_list joined = {copies, 0, (int)total}; /* joins in place, never writing ahead of the reading */
    for (int64_t i = 0; i < total; i++)
        spans_append(&joined, copies[i], arena);
    return indices_of_list(joined);
}
