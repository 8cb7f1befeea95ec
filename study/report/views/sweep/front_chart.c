/* The first figure of a front runs across its chart, and the second up. A third is the colour of the front's
 * points. Each of a few such points is named by its values. */
#include <math.h>

#include "study/report/views/sweep/sweep.h"

enum { MOST_NAMED_POINTS = 16 };

/* The values of `point` on the axes that have several, or the keys of those axes if it is NONE. */
static const char *varied_parts(const struct sweep *sweep, int point, struct arena *arena)
{
    name_list parts = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (sweep->axes.items[axis].values.count > 1)
            PUSH(arena, &parts,
                 point == NONE ? sweep->axes.items[axis].key : sweep_value(sweep, point, axis));
    return names_join(parts, ", ", arena);
}

static double drawn_value(const struct sweep *sweep, const struct front_figure *figure, int point)
{
    return metric_get(&sweep->points[point]->metrics, front_field(sweep, figure)) / figure->axis_unit;
}

struct chart sweep_front_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                               struct arena *arena)
{
    const struct front_choice *choice = &findings->front_choice;
    const struct front_figure *const *figures = choice->figures;
    struct chart chart = {CHART_FRONT, sweep->title, figures[0]->axis_label, figures[1]->axis_label};
    double *on_front = NEW_ARRAY(arena, double, sweep->grid_count);
    double *others = NEW_ARRAY(arena, double, sweep->grid_count);
    double *colours = NEW_ARRAY(arena, double, sweep->grid_count);
    const bool has_names = findings->front.count <= MOST_NAMED_POINTS && sweep->grid_count > 1;
    for (int point = 0; point < sweep->grid_count; point++) {
        if (!front_can_place(sweep, choice, point))
            continue;
        const bool is_on = findings->is_on_front[point];
        const int at = chart.xs.count;
        PUSH(arena, &chart.xs, drawn_value(sweep, figures[0], point));
        on_front[at] = is_on ? drawn_value(sweep, figures[1], point) : NAN;
        others[at] = is_on ? NAN : drawn_value(sweep, figures[1], point);
        colours[at] = is_on && choice->count > 2 ? drawn_value(sweep, figures[2], point) : NAN;
        PUSH(arena, &chart.point_names, is_on && has_names ? varied_parts(sweep, point, arena) : NULL);
    }
    const char *name =
        has_names ? arena_printf(arena, "front (%s)", varied_parts(sweep, NONE, arena)) : "front";
    PUSH(arena, &chart.series, (struct series){name, on_front});
    PUSH(arena, &chart.series, (struct series){"other points", others});
    if (choice->count > 2)
        PUSH(arena, &chart.series, (struct series){figures[2]->axis_label, colours});
    return chart;
}
