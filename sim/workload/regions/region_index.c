/* The index is a tree of bounding boxes. Each node halves its regions in the order given, which keeps
 * neighbours together where they are the shards of a grid. Any order gives the right answer. */
#include "sim/workload/regions/region_index.h"

#include "sim/base/number.h"

enum { MOST_IN_LEAF = 8 };

struct region_index {
    const struct region *regions;
    int first, end;
    const struct region_index *halves[2]; /* NULL in a leaf */
    struct region hull;
};

struct span region_extent(struct region region, int axis)
{
    struct span extent = {INT64_MAX, INT64_MIN};
    EACH (box, region) {
        const struct indices indices = box->axes[axis];
        extent.begin = min_int64(extent.begin, indices.items[0].begin);
        extent.end = max_int64(extent.end, indices.items[indices.count - 1].end);
    }
    return extent;
}

static struct region hull_of(const struct region *regions, int count, struct arena *arena)
{
    for (; regions[0].count == 0; regions++)
        if (--count == 0)
            return (struct region){0};
    const int rank = regions[0].items[0].rank;
    struct span spans[MAX_RANK] = {{0}};
    for (int axis = 0; axis < rank; axis++) {
        spans[axis] = region_extent(regions[0], axis);
        for (int r = 1; r < count; r++) {
            const struct span extent = region_extent(regions[r], axis);
            spans[axis].begin = min_int64(spans[axis].begin, extent.begin);
            spans[axis].end = max_int64(spans[axis].end, extent.end);
        }
    }
    return region_of_spans(spans, rank, arena);
}

static const struct region_index *build(const struct region *regions, int first, int end, struct arena *arena)
{
    struct region_index *node = NEW(arena, struct region_index);
    *node = (struct region_index){regions, first, end};
    if (end - first <= MOST_IN_LEAF)
        return node;
    const int middle = first + (end - first) / 2;
    struct region hulls[2];
    for (int h = 0; h < 2; h++) {
        const struct region_index *half =
            build(regions, h == 0 ? first : middle, h == 0 ? middle : end, arena);
        hulls[h] =
            half->halves[0] ? half->hull : hull_of(regions + half->first, half->end - half->first, arena);
        node->halves[h] = half;
    }
    node->hull = hull_of(hulls, 2, arena);
    return node;
}

const struct region_index *region_index_create(const struct region *regions, int count, struct arena *arena)
{
    return build(regions, 0, count, arena);
}

static void collect(const struct region_index *node, struct region region, int_list *found,
                    struct arena *arena)
{
    if (!node->halves[0]) {
        for (int r = node->first; r < node->end; r++)
            if (region_overlap(node->regions[r], region) > 0)
                PUSH(arena, found, r);
    } else if (region_overlap(node->hull, region) > 0) {
        collect(node->halves[0], region, found, arena);
        collect(node->halves[1], region, found, arena);
    }
}

int_list region_index_find(const struct region_index *index, struct region region, struct arena *arena)
{
    int_list found = {0};
    collect(index, region, &found, arena);
    return found;
}
