/* One axis runs across a chart, and each combination of the other axes is a series: a curve, or a row of a
 * heat map. The values are those of the sweep's objective. */
#include "study/report/views/sweep/chart.h"

#include <math.h>
#include <string.h>

#include "study/report/views/sweep/scales.h"
#include "study/report/views/sweep/words.h"

enum { MOST_JOB_CURVES = 7, MOST_COMPARED_BOUNDS = 16 };

static const struct {
    const char *metric, *bound;
} bounds[] = {{"latency_s", "lower_bound_s"}, {"energy_j", "energy_bound_j"}, {"edp_js", "edp_bound_js"}};

struct drawing {
    const struct sweep *sweep;
    const struct sweep_findings *findings;
    int across;
    struct drawn_figure figure;
    struct chart chart;
    struct arena *arena;
};

int_list sweep_long_axes(const struct sweep *sweep, struct arena *arena)
{
    int_list axes = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (sweep->axes.items[axis].values.count > 1)
            PUSH(arena, &axes, axis);
    return axes;
}

static int length_of(const struct drawing *drawing)
{
    return drawing->sweep->axes.items[drawing->across].values.count;
}

static double *values_at(const struct drawing *drawing, struct drawn_figure figure, const int *points)
{
    double *values = NEW_ARRAY(drawing->arena, double, length_of(drawing));
    for (int i = 0; i < length_of(drawing); i++)
        values[i] = drawn_value(drawing->sweep, figure, points[i]);
    return values;
}

static void add_series(struct drawing *drawing, int start)
{
    int *points = NEW_ARRAY(drawing->arena, int, length_of(drawing));
    for (int i = 0; i < length_of(drawing); i++)
        points[i] = start + i * sweep_stride(drawing->sweep, drawing->across);
    PUSH(drawing->arena, &drawing->chart.series,
         (struct series){point_words(drawing->sweep, start, drawing->across, drawing->arena),
                         values_at(drawing, drawing->figure, points), points});
}

static struct drawing drawing_start(const struct sweep *sweep, const struct sweep_findings *findings,
                                    int across, enum chart_kind kind, struct arena *arena)
{
    const struct drawn_figure figure = drawn_figure_of(sweep, metric_field(sweep->objective->metric), arena);
    struct drawing drawing = {sweep,
                              findings,
                              across,
                              figure,
                              {kind, .x_label = axis_label(&sweep->axes.items[across], arena),
                               .value_label = figure.label, .is_for_print = true},
                              arena};
    for (int point = 0; point < sweep->grid_count; point++)
        if (sweep_position(sweep, point, across) == 0)
            add_series(&drawing, point);
    return drawing;
}

/* Those of the lines along `axis`. */
static void add_knees(struct drawing *drawing, int axis)
{
    const int stride = sweep_stride(drawing->sweep, drawing->across);
    drawing->chart.knees_name = "Knee (within 5%)";
    EACH (line, drawing->findings->saturations) {
        if (line->axis != axis || line->enough == NONE)
            continue;
        const struct chart_knee knee = {line->enough / stride / length_of(drawing) * stride +
                                            line->enough % stride,
                                        sweep_position(drawing->sweep, line->enough, drawing->across)};
        if (isfinite(drawn_value(drawing->sweep, drawing->figure, line->enough)))
            PUSH(drawing->arena, &drawing->chart.knees, knee);
    }
}

static bool are_alike(const double *one, const double *other, int count)
{
    for (int i = 0; i < count; i++)
        if (isnan(one[i]) != isnan(other[i]) || fabs(one[i] - other[i]) > 1e-9 * one[i])
            return false;
    return true;
}

/* Returns the values of an equal bound, or NULL. Only the latest are compared, since there may be very many.
 */
static const double *find_bound(const struct chart *chart, const double *values)
{
    for (int i = chart->bounds.count - 1; i >= 0 && i >= chart->bounds.count - MOST_COMPARED_BOUNDS; i--)
        if (are_alike(chart->bounds.items[i].values, values, chart->xs.count))
            return chart->bounds.items[i].values;
    return NULL;
}

/* A bound that curves share, as those of several methods do, is drawn once, in the colour of the first. */
static void add_bounds(struct drawing *drawing, const char *metric)
{
    struct chart *chart = &drawing->chart;
    const struct drawn_figure figure = {metric_field(metric), .unit = drawing->figure.unit};
    for (int series = 0; series < chart->series.count; series++) {
        double *values = values_at(drawing, figure, chart->series.items[series].points);
        bool has_any = false;
        for (int i = 0; i < length_of(drawing); i++) {
            has_any |= values[i] > 0;
            values[i] = values[i] > 0 ? values[i] : NAN;
        }
        if (!has_any)
            continue;
        const double *known = find_bound(chart, values);
        chart->series.items[series].bound = known ? known : values;
        if (!known)
            PUSH(drawing->arena, &chart->bounds, (struct chart_bound){series, values});
    }
    if (chart->bounds.count == 1)
        chart->bounds.items[0].series = NONE;
    chart->bounds_name = "Lower bound";
}

static void add_job_curves(struct drawing *drawing, const struct summary *with_jobs)
{
    const int *points = drawing->chart.series.items[0].points;
    for (int job = 0; job < with_jobs->jobs.count; job++) {
        double *values = NEW_ARRAY(drawing->arena, double, length_of(drawing));
        for (int i = 0; i < length_of(drawing); i++) {
            const struct summary *summary = drawing->sweep->points[points[i]];
            values[i] = summary && job < summary->jobs.count
                            ? summary->jobs.items[job].latency_s / drawing->figure.unit
                            : NAN;
        }
        PUSH(drawing->arena, &drawing->chart.series,
             (struct series){arena_printf(drawing->arena, "Job %s", with_jobs->jobs.items[job].name), values,
                             points});
    }
}

/* That of a scenario leaves room for those of a few jobs. No value names a lone curve, so it is named for
 * what it is, if the legend has anything to tell it from. */
static void complete_lone_curve(struct drawing *drawing)
{
    struct chart *chart = &drawing->chart;
    const struct summary *with_jobs = sweep_point_with_jobs(drawing->sweep);
    const bool is_searched = sweep_find_axis(drawing->sweep, METHOD_AXIS) != NONE;
    if (with_jobs && with_jobs->jobs.count <= MOST_JOB_CURVES &&
        objective_is_latency(drawing->sweep->objective))
        add_job_curves(drawing, with_jobs);
    if (chart->series.count + chart->bounds.count + chart->knees.count + chart->marks.count > 1)
        chart->series.items[0].name = with_jobs     ? "Whole scenario"
                                      : is_searched ? "Best mapping found"
                                                    : "Given mapping";
}

static void add_xs(struct chart *chart, const struct sweep_axis *axis, struct arena *arena)
{
    const double unit = sweep_axis_unit(axis, arena).size;
    double least = INFINITY;
    for (int i = 0; i < axis->values.count; i++) {
        PUSH(arena, &chart->xs, axis->numbers[i] / unit);
        least = fmin(least, axis->numbers[i]);
    }
    const bool is_wide = least > 0 && axis->numbers[sweep_axis_greatest(axis)] >= 4 * least;
    chart->is_x_logarithmic = is_wide && (axis->is_logarithmic || xs_need_logarithm(chart, arena));
    choose_x_tics(chart, arena);
}

struct chart sweep_curves(const struct sweep *sweep, const struct sweep_findings *findings, int across,
                          struct arena *arena)
{
    struct drawing drawing = drawing_start(sweep, findings, across, CHART_LINES, arena);
    struct chart *chart = &drawing.chart;
    add_xs(chart, &sweep->axes.items[across], arena);
    add_knees(&drawing, across);
    for (int i = 0; i < LENGTH(bounds); i++)
        if (strcmp(bounds[i].metric, sweep->objective->metric) == 0)
            add_bounds(&drawing, bounds[i].bound);
    if (isfinite(findings->target_s) && objective_is_latency(sweep->objective))
        PUSH(arena, &chart->marks, (struct chart_mark){"Target", findings->target_s / drawing.figure.unit});
    if (chart->series.count == 1)
        complete_lone_curve(&drawing);
    chart->is_value_logarithmic = values_need_logarithm(chart);
    return *chart;
}

/* `up` is the one axis that tells the rows apart, or NONE. */
static struct chart heat_map(const struct sweep *sweep, const struct sweep_findings *findings, int across,
                             int up, struct arena *arena)
{
    struct drawing drawing = drawing_start(sweep, findings, across, CHART_HEAT_MAP, arena);
    struct chart *chart = &drawing.chart;
    const struct sweep_axis *x = &sweep->axes.items[across];
    for (int i = 0; i < x->values.count; i++)
        PUSH(arena, &chart->categories, axis_tic(x, i, arena));
    for (int row = 0; up != NONE && row < chart->series.count; row++)
        chart->series.items[row].name = axis_tic(&sweep->axes.items[up], row, arena);
    chart->series_label = up != NONE ? axis_label(&sweep->axes.items[up], arena) : NULL;
    add_knees(&drawing, x->is_bandwidth ? across : up);
    chart->is_value_logarithmic = values_need_logarithm(chart);
    return *chart;
}

struct chart sweep_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                         struct arena *arena)
{
    const int_list axes = sweep_long_axes(sweep, arena);
    const int across = axes.count > 0 ? axes.items[axes.count - 1] : sweep->axes.count - 1;
    const int up = axes.count == 2 ? axes.items[0] : NONE;
    if (up >= sweep_first_varied(sweep) || sweep->axes.items[across].unit == AXIS_TEXT)
        return heat_map(sweep, findings, across, up, arena);
    return sweep_curves(sweep, findings, across, arena);
}
