/* The first figure of a front runs across its chart, and the second up. A third is the colour of the front's
 * points. Each of a few such points is named by its values. */
#include <math.h>

#include "study/report/views/sweep/chart.h"
#include "study/report/views/sweep/scales.h"
#include "study/report/views/sweep/words.h"

enum { MOST_NAMED_POINTS = 16 };

/* The values of `point` on the axes that have several, or the keys of those axes if it is NONE. */
static const char *varied_parts(const struct sweep *sweep, int point, struct arena *arena)
{
    name_list parts = {0};
    const int_list axes = sweep_long_axes(sweep, arena);
    EACH (axis, axes) {
        const struct sweep_axis *along = &sweep->axes.items[*axis];
        PUSH(arena, &parts,
             point == NONE ? key_words(along->key, arena)
                           : axis_value_words(along, sweep_position(sweep, point, *axis), arena));
    }
    return names_join(parts, ", ", arena);
}

/* The figure of each point that is on the front, or else of each that is not. The others leave gaps. */
static const double *values_of(const struct sweep *sweep, const struct sweep_findings *findings,
                               int_list points, struct drawn_figure figure, bool is_on_front,
                               struct arena *arena)
{
    double *values = NEW_ARRAY(arena, double, points.count);
    for (int i = 0; i < points.count; i++)
        values[i] = findings->is_on_front[points.items[i]] == is_on_front
                        ? drawn_value(sweep, figure, points.items[i])
                        : NAN;
    return values;
}

/* A target that all points meet, or none does, would only squeeze them together. */
static void add_target(struct chart *chart, double target, struct arena *arena)
{
    struct chart_range range = {INFINITY, -INFINITY};
    EACH (series, chart->series)
        for (int i = 0; i < chart->xs.count; i++)
            range_cover(&range, series->values[i]);
    if (range.least <= target && target <= range.most)
        PUSH(arena, &chart->marks, (struct chart_mark){"Target", target});
}

struct chart sweep_front_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                               struct arena *arena)
{
    const struct front_choice *choice = &findings->front_choice;
    const struct drawn_figure x = drawn_figure_of(sweep, front_field(sweep, choice->figures[0]), arena);
    const struct drawn_figure y = drawn_figure_of(sweep, front_field(sweep, choice->figures[1]), arena);
    struct chart chart = {CHART_FRONT, .x_label = x.label, .value_label = y.label, .is_for_print = true};
    const bool has_names = findings->front.count <= MOST_NAMED_POINTS && sweep->grid_count > 1;
    int_list points = {0};
    for (int point = 0; point < sweep->grid_count; point++) {
        if (!front_can_place(sweep, choice, point))
            continue;
        PUSH(arena, &points, point);
        PUSH(arena, &chart.xs, drawn_value(sweep, x, point));
        PUSH(arena, &chart.point_names,
             findings->is_on_front[point] && has_names ? varied_parts(sweep, point, arena) : NULL);
    }
    const char *name =
        has_names ? arena_printf(arena, "Front (%s)", varied_parts(sweep, NONE, arena)) : "Front";
    PUSH(arena, &chart.series,
         (struct series){name, values_of(sweep, findings, points, y, true, arena), points.items});
    PUSH(arena, &chart.series,
         (struct series){points.count > findings->front.count ? "Other points" : NULL,
                         values_of(sweep, findings, points, y, false, arena), points.items});
    if (y.field == metric_field("latency_s"))
        add_target(&chart, findings->target_s / y.unit, arena);
    chart.is_x_logarithmic = xs_need_logarithm(&chart, arena);
    chart.is_value_logarithmic = values_need_logarithm(&chart);
    if (choice->count > 2) { /* last, as the colours have no say in the scale */
        const struct drawn_figure colour =
            drawn_figure_of(sweep, front_field(sweep, choice->figures[2]), arena);
        PUSH(arena, &chart.series,
             (struct series){colour.label, values_of(sweep, findings, points, colour, true, arena)});
    }
    return chart;
}
