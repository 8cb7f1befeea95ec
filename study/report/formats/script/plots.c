/* The commands that draw each kind of chart. */
#include <assert.h>

#include "study/report/formats/script/script.h"

enum { MOST_LABELLED_SIDE = 12, MOST_MARKED_POINTS = 40 };

static void add_series(struct script *script, int index)
{
    static const int point_types[] = {7, 5, 9, 13, 11}; /* five filled shapes, against eight colours */
    const struct chart *chart = script->chart;
    ADD(script, "%s %s using ", index == 0 ? "plot" : ", \\\n    ", script->source);
    if (chart->kind == CHART_BARS)
        ADD(script, "($1 + %g * bar):%d with boxes", index - (chart->series.count - 1) / 2.0, index + 2);
    else
        ADD(script, "1:($%d) with %s linewidth 2 pointtype %d pointsize %g", index + 2,
            chart->kind == CHART_PARITY ? "points" : "linespoints", point_types[index % LENGTH(point_types)],
            chart_position_count(chart) > MOST_MARKED_POINTS ? 0.3
            : chart->is_for_print                            ? script->printed.point
                                                             : 0.7);
    ADD(script, " linecolor rgb \"%s\" title %s", gnuplot_colour(index),
        quoted(script, chart->series.items[index].name));
}

static void add_marks(struct script *script)
{
    const struct chart *chart = script->chart;
    for (int i = 0; i < chart->marks.count; i++)
        ADD(script, ", \\\n     %.6g with lines dashtype %d linewidth 2 linecolor \"black\" title %s",
            chart->marks.items[i].value, i + (chart->bounds.count > 0 ? 4 : 2),
            quoted(script, chart->marks.items[i].name));
}

/* The legend has one entry for all the bounds, in grey. */
static void add_bounds(struct script *script)
{
    static const char style[] = "with lines dashtype 2 linewidth 2 linecolor rgb";
    static const char grey[] = "#666666";
    const struct chart *chart = script->chart;
    for (int i = 0; i < chart->bounds.count; i++) {
        const int series = chart->bounds.items[i].series;
        ADD(script, ", \\\n     %s using 1:($%d) %s \"%s\" notitle", script->source,
            chart->series.count + i + 2, style, series == NONE ? grey : gnuplot_colour(series));
    }
    if (chart->bounds.count > 0)
        ADD(script, ", \\\n     NaN %s \"%s\" title %s", style, grey, quoted(script, chart->bounds_name));
}

/* It must come before the command that plots. */
static void add_knee_data(struct script *script)
{
    const struct chart *chart = script->chart;
    if (chart->knees.count == 0)
        return;
    ADD(script, "$knees << END\n");
    EACH (knee, chart->knees)
        ADD(script, "%.9g %.6g\n", chart_x_at(chart, knee->position),
            chart->kind == CHART_HEAT_MAP ? knee->series + 1
                                          : chart->series.items[knee->series].values[knee->position]);
    ADD(script, "END\n");
}

static void add_knees(struct script *script)
{
    const struct chart *chart = script->chart;
    if (chart->knees.count > 0)
        ADD(script, ", \\\n     $knees using %s linewidth 2 linecolor \"black\" title %s",
            chart->kind == CHART_HEAT_MAP
                ? "1:2:(0.47):(0.47) with boxxyerror fillstyle empty"
                : arena_printf(script->arena, "1:2 with points pointtype 6 pointsize %g",
                               2.2 * script->printed.point),
            quoted(script, chart->knees_name));
}

static void add_curves(struct script *script)
{
    const struct chart *chart = script->chart;
    add_label(script, "ylabel", chart->value_label);
    script_add_axes(script);
    add_knee_data(script);
    if (chart->kind == CHART_BARS)
        ADD(script, "bar = 0.8 / %d\nset boxwidth bar\nset style fill solid noborder\n", chart->series.count);
    for (int i = 0; i < chart->series.count; i++)
        add_series(script, i);
    add_bounds(script);
    add_marks(script);
    add_knees(script);
    ADD(script, "%s\n",
        chart->kind == CHART_PARITY ? ", x with lines dashtype 2 linecolor \"black\" notitle" : "");
}

static void add_colour_range(struct script *script, const char *label, struct chart_range values)
{
    const double least_span = values.least == 0 ? 1e-9 : 1e-3 * fabs(values.least);
    add_label(script, "cblabel offset 0.8,0", label);
    ADD(script, "set cbrange [%.9e:%.9e]\nset format cb \"%%g\"\n", values.least,
        fmax(values.most, values.least + least_span));
}

static void add_front(struct script *script)
{
    const struct chart *chart = script->chart;
    assert(chart->series.items && chart->series.count >= 2);
    const struct series *colours = colours_of(chart);
    struct chart_range shades = {INFINITY, -INFINITY};
    for (int i = 0; colours && i < chart_position_count(chart); i++)
        range_cover(&shades, colours->values[i]);
    const bool has_colours = colours && shades.least <= shades.most;
    add_label(script, "ylabel", chart->value_label);
    script_add_axes(script);
    script_add_point_names(script);
    if (has_colours) {
        add_colour_range(script, colours->name, shades);
        ADD(script, "set palette defined (0 \"#440154\", 1 \"#21918C\", 2 \"#E5C51B\")\n");
    }
    ADD(script,
        "set datafile missing NaN\n"
        "plot %s using 1:($3) with points pointtype 6 pointsize 0.7 linecolor rgb \"#999999\" title %s, \\\n"
        "     %s using 1:($2)",
        script->source, quoted(script, chart->series.items[1].name), script->source);
    if (has_colours)
        ADD(script, ":4 with points pointtype 7 pointsize 1.2 linecolor palette");
    else
        ADD(script, " with linespoints linewidth 2 pointtype 7 linecolor rgb \"%s\"", gnuplot_colour(0));
    ADD(script, " title %s", quoted(script, chart->series.items[0].name));
    add_marks(script);
    ADD(script, "\n");
}

/* The colours are light enough for black figures throughout, and are nowhere white, which is a gap. */
static void add_heat_map(struct script *script)
{
    const struct chart *chart = script->chart;
    name_list rows = {0};
    EACH (series, chart->series)
        PUSH(script->arena, &rows, series->name);
    add_label(script, "ylabel", chart->series_label);
    add_colour_range(script, chart->value_label, script->values);
    if (chart->is_value_logarithmic)
        script_add_logarithmic_tics(script, "cb", script->values);
    add_knee_data(script);
    script_add_named_axis(script, 'x', chart->categories);
    script_add_named_axis(script, 'y', rows);
    ADD(script,
        "set key above left reverse Left samplen 2 noautotitle font \",%.0f\"\n"
        "set palette defined (0 \"#FFF3B0\", 1 \"#F2B134\", 2 \"#D9541E\")\n"
        "y(row) = valid(row + 1) ? row : NaN\n"
        "plot for [row = 1:%d] %s using 1:(y(row)):(0.5):(0.5):row + 1 with boxxyerror fillstyle solid "
        "linecolor palette",
        0.8 * script->printed.font, rows.count, script->source);
    if (chart->categories.count <= MOST_LABELLED_SIDE && rows.count <= 2 * MOST_LABELLED_SIDE)
        ADD(script,
            ", for [row = 1:%d] %s using 1:(y(row)):(sprintf(\"%%.4g\", column(row + 1))) with labels font "
            "\",%.0f\"",
            rows.count, script->source,
            (chart->categories.count > 8 || rows.count > 12 ? 0.6 : 0.8) * script->printed.font);
    add_knees(script);
    ADD(script, "\n");
}

/* The dots of a category are spread across its bar, so that equal ones do not hide each other. */
static void add_dots(struct script *script, struct chart_range *values)
{
    const struct chart *chart = script->chart;
    ADD(script, "$dots << END\n");
    for (int first = 0, end = 0; first < chart->dots.count; first = end) {
        const struct chart_dot *dots = chart->dots.items;
        while (end < chart->dots.count && dots[end].category == dots[first].category)
            end++;
        for (int i = first; i < end; i++) {
            ADD(script, "%.6g %.3f\n", dots[i].value,
                dots[i].category + 0.75 + 0.5 * (i - first + 0.5) / (end - first));
            range_cover(values, dots[i].value);
        }
    }
    ADD(script, "END\n");
}

static void add_strips(struct script *script)
{
    const struct chart *chart = script->chart;
    struct chart_range values = script->values;
    add_dots(script, &values);
    EACH (mark, chart->marks)
        range_cover(&values, mark->value);
    EACH (mark, chart->marks)
        ADD(script,
            "set arrow from first %.6g, graph 0 to first %.6g, graph 1 nohead front dashtype 2 linewidth 2\n"
            "set label %s at first %.6g, graph 1 offset 0,0.8 %s\n",
            mark->value, mark->value, quoted(script, mark->name), mark->value,
            mark->value > 0.8 * values.most ? "right" : "center");
    add_label(script, "xlabel", chart->value_label);
    script_add_named_axis(script, 'y', chart->categories);
    ADD(script,
        "set yrange [%g:0.4]\nset xrange [%.9e:%.9e]\nset xtics nomirror\nset border 3\n"
        "set grid xtics linetype 1 linecolor rgb \"#e0e0e0\"\nset tmargin 2\nset key at screen 0.01, screen "
        "0.01 left bottom horizontal maxcols 2 reverse Left samplen 2\n"
        "plot %s using ($2 / 2):1:($2 / 2):(0.35) with boxxyerror fillstyle solid noborder linecolor rgb "
        "\"#9ecae1\" title %s, \\\n"
        "     $dots with points pointtype 7 pointsize 0.45 linecolor rgb \"#08306b\" title %s",
        chart->categories.count + 0.6, fmin(0, 1.05 * values.least), values.most > 0 ? 1.05 * values.most : 1,
        script->source, quoted(script, chart->series.items[0].name), quoted(script, chart->dots_name));
    ADD(script, "\n");
}

static void (*const plotters[])(struct script *script) = {
    [CHART_BARS] = add_curves,       [CHART_LINES] = add_curves,  [CHART_PARITY] = add_curves,
    [CHART_HEAT_MAP] = add_heat_map, [CHART_STRIPS] = add_strips, [CHART_FRONT] = add_front,
};

void script_add_plot(struct script *script)
{
    plotters[script->chart->kind](script);
}
