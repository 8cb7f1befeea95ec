/* A breadth-first walk of the grid. A step goes to the next or the previous value of any axis but that of the
 * methods, or to an unlimited point of its lines. From such a point, it goes to the greatest value of that
 * line. */
#include "study/sweep/neighbours.h"

#include "sim/base/table.h"

struct walk {
    const struct sweep *sweep;
    int_list points; /* the first is where it began */
    struct table seen;
    struct arena *arena;
};

static void visit(struct walk *walk, int point)
{
    if (walk->points.count <= MOST_NEIGHBOURS && table_add(&walk->seen, walk->arena, &point, sizeof point))
        PUSH(walk->arena, &walk->points, point);
}

static void step_from(struct walk *walk, int point)
{
    const struct sweep *sweep = walk->sweep;
    const int method_axis = sweep_find_axis(sweep, METHOD_AXIS);
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const int position = sweep_position(sweep, point, axis);
        if (axis != method_axis && position > 0)
            visit(walk, point - sweep_stride(sweep, axis));
        if (axis != method_axis && position + 1 < sweep->axes.items[axis].values.count)
            visit(walk, point + sweep_stride(sweep, axis));
        if (sweep->axes.items[axis].is_bandwidth)
            visit(walk, sweep_unlimited_point(sweep, point, axis));
    }
}

/* A point of the grid is its own. */
static int nearest_in_grid(const struct sweep *sweep, int point)
{
    int nearest = 0;
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const int position = sweep_position(sweep, point, axis);
        nearest += sweep_stride(sweep, axis) *
                   (position == NONE ? sweep_axis_greatest(&sweep->axes.items[axis]) : position);
    }
    return nearest;
}

int_list sweep_neighbours(const struct sweep *sweep, int point, struct arena *arena)
{
    struct walk walk = {sweep, .arena = arena};
    visit(&walk, point);
    visit(&walk, nearest_in_grid(sweep, point));
    for (int i = 0; i < walk.points.count && walk.points.count <= MOST_NEIGHBOURS; i++)
        if (walk.points.items[i] < sweep->grid_count)
            step_from(&walk, walk.points.items[i]);
    return (int_list){walk.points.items + 1, walk.points.count - 1};
}
