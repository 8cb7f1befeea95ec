/* Maps a region to another shape. The two shapes are cut into the smallest groups of axes with equally many
 * elements. Within a group, a box is flattened to one axis and split again. Groups do not affect each other,
 * so the result is the product of their pieces, and an axis that both shapes have passes unchanged. */
#include <assert.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/workload/regions/indices.h"

typedef LIST(struct box) box_list;

/* The rows, along a group's first axis, that all hold the same `cells` of its other axes flattened. */
struct row_group {
    struct indices cells;
    span_list rows;
};

typedef LIST(struct row_group) row_group_list;

static struct indices flatten(const struct indices *axes, const int64_t *sizes, int rank, struct arena *arena)
{
    if (rank == 0)
        return indices_of_span((struct span){0, 1}, arena);
    struct indices inner = axes[rank - 1];
    int64_t row_size = sizes[rank - 1];
    for (int axis = rank - 2; axis >= 0; axis--) {
        bool whole_rows = indices_size(inner) == row_size;
        span_list flat = {0};
        EACH (rows, axes[axis]) {
            if (whole_rows) {
                spans_append(&flat, (struct span){rows->begin * row_size, rows->end * row_size}, arena);
                continue;
            }
            for (int64_t start = rows->begin * row_size; start < rows->end * row_size; start += row_size)
                EACH (span, inner)
                    spans_append(&flat, (struct span){start + span->begin, start + span->end}, arena);
        }
        inner = indices_of_list(flat);
        row_size *= sizes[axis];
    }
    return inner;
}

static void add_rows(row_group_list *groups, struct span rows, struct indices cells, struct arena *arena)
{
    int found = groups->count - 1;
    while (found >= 0 && !indices_equal(groups->items[found].cells, cells))
        found--;
    if (found < 0) {
        found = groups->count;
        cells.items = COPY_ARRAY(arena, struct span, cells.items, cells.count);
        PUSH(arena, groups, (struct row_group){.cells = cells});
    }
    spans_append(&groups->items[found].rows, rows, arena);
}

static row_group_list group_rows(struct indices flat, int64_t row_size, struct arena *arena)
{
    row_group_list groups = {0};
    span_list cells = {0};
    for (int64_t i = 0, done = 0; i < flat.count;) {
        int64_t begin = max_int64(done, flat.items[i].begin);
        int64_t row = begin / row_size;
        int64_t start = row * row_size;
        struct span rows = {row, begin == start ? max_int64(row + 1, flat.items[i].end / row_size) : row + 1};
        done = rows.end * row_size;
        cells.count = 0;
        for (; i < flat.count && flat.items[i].begin < done; i++) {
            struct span span = flat.items[i];
            struct span inside = {max_int64(span.begin - start, 0), min_int64(span.end - start, row_size)};
            spans_append(&cells, inside, arena);
            if (span.end > done)
                break; /* it goes on in the next row */
        }
        add_rows(&groups, rows, indices_of_list(cells), arena);
    }
    return groups;
}

/* Adds the boxes that `flat` becomes on the axes `first` to `last` of `to`; `axes` holds the earlier ones. */
static void split(box_list *boxes, struct indices *axes, struct indices flat, const struct shape *to,
                  int first, int last, struct arena *arena)
{
    if (first == last) {
        axes[last] = flat;
        struct box box = {COPY_ARRAY(arena, struct indices, axes, last + 1), last + 1};
        PUSH(arena, boxes, box);
        return;
    }
    int64_t row_size = 1;
    for (int axis = first + 1; axis <= last; axis++)
        row_size *= to->sizes[axis];
    row_group_list groups = group_rows(flat, row_size, arena);
    EACH (group, groups) {
        axes[first] = indices_of_list(group->rows);
        split(boxes, axes, group->cells, to, first + 1, last, arena);
    }
}

/* Extends each of `prefixes`, which have the axes of `to` before `first`, by one more group of axes. */
static box_list extend(box_list prefixes, struct indices flat, const struct shape *to, int first, int last,
                       struct arena *arena)
{
    box_list longer = {0};
    EACH (prefix, prefixes) {
        struct indices axes[MAX_RANK];
        memcpy(axes, prefix->axes, (size_t)first * sizeof *axes);
        split(&longer, axes, flat, to, first, last, arena);
    }
    return longer;
}

/* A border is where a group of axes ends in each shape, and so where the next begins. */
struct border {
    int from_axis, to_axis;
};

static struct border next_border(struct border border, const struct shape *from, const struct shape *to)
{
    int64_t from_elements = 1;
    int64_t to_elements = to->sizes[border.to_axis++];
    while (from_elements != to_elements) {
        if (from_elements < to_elements)
            from_elements *= from->sizes[border.from_axis++];
        else
            to_elements *= to->sizes[border.to_axis++];
    }
    return border;
}

static struct region reshape_box(struct box box, const struct shape *from, const struct shape *to,
                                 struct arena *arena)
{
    box_list boxes = {0};
    PUSH(arena, &boxes, (struct box){box.axes, 0});
    for (struct border begin = {0}; begin.to_axis < to->rank;) {
        const struct border end = next_border(begin, from, to);
        struct indices flat = flatten(box.axes + begin.from_axis, from->sizes + begin.from_axis,
                                      end.from_axis - begin.from_axis, arena);
        boxes = extend(boxes, flat, to, begin.to_axis, end.to_axis - 1, arena);
        begin = end;
    }
    return (struct region){boxes.items, boxes.count};
}

int64_t reshape_row_count(const struct shape *from, const struct shape *to)
{
    int64_t most = 1;
    for (struct border begin = {0}; begin.to_axis < to->rank;) {
        const struct border end = next_border(begin, from, to);
        int64_t rows = 1;
        for (int axis = begin.from_axis; axis < end.from_axis - 1; axis++)
            rows *= from->sizes[axis];
        most = max_int64(most, rows);
        begin = end;
    }
    return most;
}

struct region region_reshape(struct region region, const struct shape *from, const struct shape *to,
                             struct arena *arena)
{
    if (shape_equal(from, to))
        return region;
    assert(shape_elements(from) == shape_elements(to));
    struct region reshaped = {0};
    EACH (box, region)
        reshaped = region_union(reshaped, reshape_box(*box, from, to, arena), arena);
    return reshaped;
}
