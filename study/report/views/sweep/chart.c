/* The last axis with several values runs across the chart, and each combination of the other axes is a line.
 * Where two keys are varied and nothing else, or the values across are not numbers, the lines become the rows
 * of a heat map. */
#include <math.h>

#include "study/report/views/sweep/sweep.h"

static const struct scale {
    const char *suffix;
    double unit;
} scales[] = {
    [AXIS_SIZE] = {" (MB)", 1e6},        [AXIS_RATE] = {" (Gbps)", 1e9 / 8},
    [AXIS_TIME] = {" (us)", 1e-6},       [AXIS_FREQUENCY] = {" (MHz)", 1e6},
    [AXIS_FLOPS] = {" (TFLOP/s)", 1e12}, [AXIS_POWER] = {" (W)", 1},
    [AXIS_ENERGY] = {" (mJ)", 1e-3},     [AXIS_BIT_ENERGY] = {" (pJ/b)", 1e-12},
    [AXIS_AREA] = {" (mm2)", 1},         [AXIS_NUMBER] = {"", 1},
};

struct chart sweep_chart(const struct sweep *sweep, double target_s, struct arena *arena)
{
    int_list several = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (sweep->axes.items[axis].values.count > 1)
            PUSH(arena, &several, axis);
    const int across = several.count > 0 ? several.items[several.count - 1] : sweep->axes.count - 1;
    const int up =
        several.count == 2 && several.items[0] >= sweep_first_varied(sweep) ? several.items[0] : NONE;
    const struct sweep_axis *x = &sweep->axes.items[across];

    struct chart chart = {CHART_HEAT_MAP, sweep->title, x->key, "Latency (ms)"};
    double *values = NEW_ARRAY(arena, double, sweep->grid_count);
    for (int point = 0; point < sweep->grid_count; point++) {
        values[point] = sweep->points[point] ? sweep->points[point]->metrics.latency_s * 1e3 : NAN;
        /* Every axis after the one across has one value, so the points of a line are consecutive. */
        if (sweep_position(sweep, point, across) == 0)
            PUSH(arena, &chart.series,
                 (struct series){up != NONE ? sweep_value(sweep, point, up)
                                            : sweep_label(sweep, point, across, arena),
                                 &values[point]});
    }
    if (up != NONE || x->unit == AXIS_TEXT) {
        chart.categories = x->values;
        chart.series_label = up != NONE ? sweep->axes.items[up].key : NULL;
        return chart;
    }
    chart.kind = CHART_LINES;
    chart.x_label = arena_printf(arena, "%s%s", x->key, scales[x->unit].suffix);
    chart.is_x_logarithmic = x->is_logarithmic;
    for (int i = 0; i < x->values.count; i++)
        PUSH(arena, &chart.xs, x->numbers[i] / scales[x->unit].unit);
    if (isfinite(target_s))
        PUSH(arena, &chart.marks, (struct chart_mark){"target", target_s * 1e3});
    return chart;
}
