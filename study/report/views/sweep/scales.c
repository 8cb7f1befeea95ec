/* A unit is chosen for the geometric middle of the values, so that it suits both ends of a logarithmic axis.
 */
#include "study/report/views/sweep/scales.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_UNITS = 6, MOST_X_TICS = 13 };

static const struct unit_ladder {
    enum figure_unit unit;
    const char *words; /* NULL for the field's own label */
    double largest;    /* the size of the first unit; each next is a thousandth of it */
    const char *names[MOST_UNITS];
} ladders[] = {
    {UNIT_SECONDS, NULL, 1, {"s", "ms", "\u00B5s", "ns"}},
    {UNIT_JOULES, NULL, 1e6, {"MJ", "kJ", "J", "mJ", "\u00B5J", "nJ"}},
    {UNIT_JOULE_SECONDS,
     "Energy-delay product",
     1,
     {"J s", "mJ s", "mJ ms", "\u00B5J ms", "\u00B5J \u00B5s", "nJ \u00B5s"}},
    {UNIT_WATTS, NULL, 1e6, {"MW", "kW", "W", "mW", "\u00B5W"}},
    {UNIT_AREA, NULL, 1, {"mm\u00B2"}},
    {UNIT_RATE, NULL, 1e6, {"10\u2076 samples/s", "10\u00B3 samples/s", "samples/s"}},
    {UNIT_COUNT, "Steady throughput", 1e6, {"10\u2076 samples/s", "10\u00B3 samples/s", "samples/s"}},
};

double drawn_value(const struct sweep *sweep, struct drawn_figure figure, int point)
{
    return sweep->points[point] ? metric_get(&sweep->points[point]->metrics, figure.field) / figure.unit
                                : NAN;
}

/* 1 if no value is above zero. */
static double middle_value(const struct sweep *sweep, struct drawn_figure figure)
{
    struct chart_range range = {INFINITY, 0};
    for (int point = 0; point < sweep->grid_count; point++)
        if (drawn_value(sweep, figure, point) > 0)
            range_cover(&range, drawn_value(sweep, figure, point));
    return range.most > 0 ? sqrt(range.least) * sqrt(range.most) : 1;
}

struct drawn_figure drawn_figure_of(const struct sweep *sweep, const struct metric_field *field,
                                    struct arena *arena)
{
    struct drawn_figure figure = {field, field->label, 1};
    const double middle = middle_value(sweep, figure);
    for (const struct unit_ladder *ladder = ladders; ladder < ladders + LENGTH(ladders); ladder++) {
        if (ladder->unit != field->unit)
            continue;
        int step = 0;
        while (step + 1 < MOST_UNITS && ladder->names[step + 1] && middle < ladder->largest / pow(1000, step))
            step++;
        figure.unit = ladder->largest / pow(1000, step);
        figure.label =
            arena_printf(arena, "%s (%s)", ladder->words ? ladder->words : field->label, ladder->names[step]);
    }
    return figure;
}

static void cover_curve(const double *values, int count, struct chart_range *all, struct chart_range *peaks)
{
    struct chart_range own = {INFINITY, -INFINITY};
    for (int i = 0; i < count; i++) {
        range_cover(&own, values[i]);
        range_cover(all, values[i]);
    }
    range_cover(peaks, own.most);
}

bool values_need_logarithm(const struct chart *chart)
{
    struct chart_range all = {INFINITY, -INFINITY};
    struct chart_range peaks = all;
    EACH (series, chart->series)
        cover_curve(series->values, chart_position_count(chart), &all, &peaks);
    EACH (bound, chart->bounds)
        cover_curve(bound->values, chart_position_count(chart), &all, &peaks);
    EACH (mark, chart->marks)
        cover_curve(&mark->value, 1, &all, &peaks);
    return all.least > 0 && (all.most >= 100 * all.least || all.most >= 10 * peaks.least);
}

static int least_first(const void *one, const void *other)
{
    const double a = *(const double *)one;
    const double b = *(const double *)other;
    return (a > b) - (a < b);
}

static double *sorted_xs(const struct chart *chart, struct arena *arena)
{
    double *xs = COPY_ARRAY(arena, double, chart->xs.items, chart->xs.count);
    qsort(xs, (size_t)chart->xs.count, sizeof *xs, least_first);
    return xs;
}

/* The median decides: on the better axis it is the nearer to the middle. */
bool xs_need_logarithm(const struct chart *chart, struct arena *arena)
{
    const int count = chart->xs.count;
    if (count < 3)
        return false;
    const double *xs = sorted_xs(chart, arena);
    if (xs[0] <= 0 || xs[count - 1] < 8 * xs[0])
        return false;
    const double median = (xs[(count - 1) / 2] + xs[count / 2]) / 2;
    return fabs(log(median / xs[0]) / log(xs[count - 1] / xs[0]) - 0.5) <
           fabs((median - xs[0]) / (xs[count - 1] - xs[0]) - 0.5);
}

/* It has at most four significant digits. */
static bool is_round(double x)
{
    const double digits = x == 0 ? 0 : x / pow(10, floor(log10(fabs(x))) - 3);
    return fabs(digits - round(digits)) < 1e-6;
}

void choose_x_tics(struct chart *chart, struct arena *arena)
{
    const int count = chart->xs.count;
    if (count == 0 || count > MOST_X_TICS)
        return;
    double *xs = sorted_xs(chart, arena);
    for (int i = 0; i < count; i++) {
        if (!is_round(xs[i]))
            return;
        xs[i] = chart->is_x_logarithmic ? log(xs[i]) : xs[i];
    }
    for (int i = 1; i < count; i++)
        if (xs[i] - xs[i - 1] < (xs[count - 1] - xs[0]) / MOST_X_TICS)
            return;
    xs = sorted_xs(chart, arena);
    for (int i = 0; i < count; i++)
        PUSH(arena, &chart->x_tics, xs[i]);
}
