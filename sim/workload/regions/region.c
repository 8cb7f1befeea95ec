/* Implements set operations on regions, box by box and axis by axis. add_box gathers each result, and joins
 * boxes that differ on one axis, so that putting a tensor's shards back together gives one box again. */
#include "sim/workload/regions/region.h"

#include <assert.h>
#include <inttypes.h>

#include "sim/base/number.h"
#include "sim/workload/regions/indices.h"

typedef LIST(struct box) box_list;

int64_t shape_elements(const struct shape *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements *= shape->sizes[axis];
    return elements;
}

bool shape_equal(const struct shape *a, const struct shape *b)
{
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis])
            return false;
    return true;
}

bool shape_broadcast(struct shape *shape, const struct shape *other)
{
    struct shape wide = shape->rank >= other->rank ? *shape : *other;
    const struct shape *narrow = shape->rank >= other->rank ? other : shape;
    for (int axis = 0; axis < narrow->rank; axis++) {
        int64_t *size = &wide.sizes[wide.rank - narrow->rank + axis];
        if (*size != narrow->sizes[axis] && *size != 1 && narrow->sizes[axis] != 1)
            return false;
        *size = *size == 1 ? narrow->sizes[axis] : *size;
    }
    *shape = wide;
    return true;
}

const char *shape_text(const struct shape *shape, struct arena *arena)
{
    const char *sizes = "";
    for (int axis = 0; axis < shape->rank; axis++)
        sizes = arena_printf(arena, "%s%s%" PRId64, sizes, axis > 0 ? ", " : "", shape->sizes[axis]);
    return arena_printf(arena, "[%s]", sizes);
}

struct region region_of_spans(const struct span *spans, int rank, struct arena *arena)
{
    for (int axis = 0; axis < rank; axis++)
        if (spans[axis].begin >= spans[axis].end)
            return (struct region){0};
    const struct span *copies = COPY_ARRAY(arena, struct span, spans, rank);
    struct indices *axes = NEW_ARRAY(arena, struct indices, rank);
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = (struct indices){&copies[axis], 1};
    struct box box = {axes, rank};
    return (struct region){COPY_ARRAY(arena, struct box, &box, 1), 1};
}

struct region region_whole(const struct shape *shape, struct arena *arena)
{
    struct span spans[MAX_RANK] = {{0}};
    for (int axis = 0; axis < shape->rank; axis++)
        spans[axis].end = shape->sizes[axis];
    return region_of_spans(spans, shape->rank, arena);
}

static int64_t box_volume(struct box box)
{
    int64_t volume = 1;
    for (int axis = 0; axis < box.rank; axis++)
        volume *= box.axes[axis].count == 1 ? span_size(*box.axes[axis].items) : indices_size(box.axes[axis]);
    return volume;
}

int64_t region_volume(struct region region)
{
    int64_t volume = 0;
    EACH (box, region)
        volume += box_volume(*box);
    return volume;
}

static inline int64_t box_overlap(struct box a, struct box b)
{
    assert(a.rank == b.rank);
    int64_t volume = 1;
    for (int axis = 0; axis < a.rank; axis++) {
        struct indices x = a.axes[axis];
        struct indices y = b.axes[axis];
        int64_t common = x.count == 1 && y.count == 1 ? min_int64(x.items->end, y.items->end) -
                                                            max_int64(x.items->begin, y.items->begin)
                                                      : indices_overlap(x, y);
        if (common <= 0)
            return 0;
        volume *= common;
    }
    return volume;
}

int64_t region_overlap(struct region a, struct region b)
{
    int64_t volume = 0;
    for (int i = 0; i < a.count; i++)
        for (int j = 0; j < b.count; j++)
            volume += box_overlap(a.items[i], b.items[j]);
    return volume;
}

bool region_contains(struct region outer, struct region inner)
{
    return region_overlap(outer, inner) == region_volume(inner);
}

bool region_equal(struct region a, struct region b)
{
    return region_volume(a) == region_volume(b) && region_contains(a, b);
}

static struct box box_with_axis(struct box box, int axis, struct indices indices, struct arena *arena)
{
    struct indices *axes = COPY_ARRAY(arena, struct indices, box.axes, box.rank);
    axes[axis] = indices;
    return (struct box){axes, box.rank};
}

/* Returns the axis on which the boxes differ, or -1 unless there is exactly one. */
static int only_difference(struct box a, struct box b)
{
    int found = -1;
    for (int axis = 0; axis < a.rank; axis++) {
        if (indices_equal(a.axes[axis], b.axes[axis]))
            continue;
        if (found >= 0)
            return -1;
        found = axis;
    }
    return found;
}

/* Adds a box that is disjoint from `boxes`. After a join the scan restarts, as the larger box may join
 * more. */
static void add_box(box_list *boxes, struct box box, struct arena *arena)
{
    for (int i = boxes->count - 1; i >= 0; i--) {
        int axis = only_difference(boxes->items[i], box);
        if (axis < 0)
            continue;
        box =
            box_with_axis(box, axis, indices_union(boxes->items[i].axes[axis], box.axes[axis], arena), arena);
        boxes->items[i] = boxes->items[--boxes->count];
        i = boxes->count;
    }
    PUSH(arena, boxes, box);
}

static struct region region_of_list(box_list boxes)
{
    return (struct region){boxes.items, boxes.count};
}

static struct box box_intersect(struct box a, struct box b, struct arena *arena)
{
    struct indices *axes = NEW_ARRAY(arena, struct indices, a.rank);
    for (int axis = 0; axis < a.rank; axis++)
        axes[axis] = indices_intersect(a.axes[axis], b.axes[axis], arena);
    return (struct box){axes, a.rank};
}

struct region region_intersect(struct region a, struct region b, struct arena *arena)
{
    if (a.count == 1 && b.count == 1) {
        const int64_t overlap = box_overlap(*a.items, *b.items);
        if (overlap == box_volume(*a.items))
            return a;
        if (overlap == box_volume(*b.items))
            return b;
    }
    box_list common = {0};
    EACH (x, a)
        EACH (y, b)
            if (box_overlap(*x, *y) > 0)
                add_box(&common, box_intersect(*x, *y, arena), arena);
    return region_of_list(common);
}

/* Adds `box` minus `cut`. It peels off what lies outside `cut` axis by axis, and drops the core. */
static void add_difference(box_list *rest, struct box box, struct box cut, struct arena *arena)
{
    const int64_t overlap = box_overlap(box, cut);
    if (overlap == 0)
        add_box(rest, box, arena);
    if (overlap == 0 || overlap == box_volume(box))
        return;
    for (int axis = 0; axis < box.rank; axis++) {
        struct indices outside = indices_subtract(box.axes[axis], cut.axes[axis], arena);
        if (outside.count == 0)
            continue;
        add_box(rest, box_with_axis(box, axis, outside, arena), arena);
        box = box_with_axis(box, axis, indices_intersect(box.axes[axis], cut.axes[axis], arena), arena);
    }
}

struct region region_subtract(struct region a, struct region b, struct arena *arena)
{
    EACH (cut, b) {
        if (region_overlap(a, (struct region){cut, 1}) == 0)
            continue;
        box_list rest = {0};
        EACH (box, a)
            add_difference(&rest, *box, *cut, arena);
        a = region_of_list(rest);
    }
    return a;
}

struct region region_union(struct region a, struct region b, struct arena *arena)
{
    if (region_contains(a, b))
        return a;
    if (region_contains(b, a))
        return b;
    struct region fresh = region_subtract(b, a, arena);
    box_list all = {COPY_ARRAY(arena, struct box, a.items, a.count), a.count, a.count};
    EACH (box, fresh)
        add_box(&all, *box, arena);
    return region_of_list(all);
}

/* Adds the elements of `box` at row-major `positions` (clipped to it): part of a row, whole rows, and part
 * of another. Axes before `axis` have one index each. */
static void add_positions(box_list *boxes, struct box box, int axis, struct span positions,
                          struct arena *arena)
{
    int64_t volume = box_volume(box);
    int64_t begin = max_int64(positions.begin, 0);
    int64_t end = min_int64(positions.end, volume);
    if (end - begin == volume) {
        add_box(boxes, box, arena);
        return;
    }
    while (begin < end) {
        int64_t row_volume = volume / indices_size(box.axes[axis]);
        int64_t row = begin / row_volume;
        int64_t whole_rows = begin % row_volume == 0 ? (end - begin) / row_volume : 0;
        struct span rows = {row, row + max_int64(whole_rows, 1)};
        struct box slab = box_with_axis(box, axis, indices_select(box.axes[axis], rows, arena), arena);
        int64_t start = row * row_volume;
        add_positions(boxes, slab, axis + 1, (struct span){begin - start, end - start}, arena);
        begin = rows.end * row_volume;
    }
}

struct region region_part(struct region region, int parts, int index, struct arena *arena)
{
    assert(0 <= index && index < parts);
    int64_t volume = region_volume(region);
    struct span positions = {even_cut(volume, parts, index), even_cut(volume, parts, index + 1)};
    box_list part = {0};
    EACH (box, region) {
        add_positions(&part, *box, 0, positions, arena);
        int64_t passed = box_volume(*box);
        positions = (struct span){positions.begin - passed, positions.end - passed};
    }
    return region_of_list(part);
}
