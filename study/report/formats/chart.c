/* Writes a chart's data and its gnuplot script. The data holds numbers alone, and the script names them.
 * Ranges are always stated, since gnuplot refuses to scale to a single value. */
#include "study/report/formats/chart.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/printable.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/gnuplot.h"

enum { MOST_MAP_TICS = 16, MOST_LABELLED_SIDE = 12, UPRIGHT_TICS_WIDTH = 80, MOST_MARKED_POINTS = 40 };

static const struct picture_format {
    const char *extension, *terminal;
    double width, height;
    const char *unit; /* of those; "" for pixels */
    int font_size;
} picture_formats[] = {
    {".svg", "svg", 960, 560, "", 13},
    {".png", "pngcairo", 960, 560, "", 11},
    {".pdf", "pdfcairo", 8, 4.67, "in", 12},
};

struct range {
    double least, most;
};

struct script {
    const struct chart *chart;
    const char *source; /* what gnuplot reads the data from: a file's name in quotes, or a data block */
    struct range x, values;
    text_builder text;
    struct arena *arena;
};

static int position_count(const struct chart *chart)
{
    return chart->categories.count > 0 ? chart->categories.count : chart->xs.count;
}

static double x_at(const struct chart *chart, int position)
{
    return chart->categories.count > 0 ? position + 1 : chart->xs.items[position];
}

static void range_cover(struct range *range, double value)
{
    if (isfinite(value))
        *range = (struct range){fmin(range->least, value), fmax(range->most, value)};
}

/* The series that colours a front, or NULL. */
static const struct series *colours_of(const struct chart *chart)
{
    return chart->kind == CHART_FRONT && chart->series.count > 2 ? &chart->series.items[2] : NULL;
}

static struct script script_start(const struct chart *chart, const char *source, struct arena *arena)
{
    struct script script = {chart, source, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}, .arena = arena};
    for (int i = 0; i < position_count(chart); i++) {
        range_cover(&script.x, x_at(chart, i));
        EACH (series, chart->series)
            if (series != colours_of(chart))
                range_cover(&script.values, isfinite(x_at(chart, i)) ? series->values[i] : NAN);
    }
    return script;
}

static int leftmost_first(const void *first, const void *second, void *script)
{
    const int a = *(const int *)first;
    const int b = *(const int *)second;
    const struct chart *chart = ((const struct script *)script)->chart;
    return x_at(chart, a) == x_at(chart, b) ? a - b : x_at(chart, a) < x_at(chart, b) ? -1 : 1;
}

/* One line for each position, from left to right: its x, and then the value of each series. */
static const char *data_of(struct script *script)
{
    const struct chart *chart = script->chart;
    struct arena *arena = script->arena;
    int_list order = {NEW_ARRAY(arena, int, position_count(chart))};
    for (int i = 0; i < position_count(chart); i++)
        if (isfinite(x_at(chart, i)))
            order.items[order.count++] = i;
    qsort_r(order.items, (size_t)order.count, sizeof(int), leftmost_first, script);
    text_builder text = {0};
    EACH (position, order) {
        text_printf(&text, arena, "%.9g", x_at(chart, *position));
        EACH (series, chart->series)
            text_printf(&text, arena, " %.6g",
                        isfinite(series->values[*position]) ? series->values[*position] : NAN);
        text_add(&text, arena, "\n");
    }
    return text_finish(&text, arena);
}

#define ADD(script, ...) text_printf(&(script)->text, (script)->arena, __VA_ARGS__)

static const char *quoted(const struct script *script, const char *text)
{
    return gnuplot_string(text ? text : "", script->arena);
}

static void add_label(struct script *script, const char *setting, const char *label)
{
    if (label)
        ADD(script, "set %s %s\n", setting, quoted(script, label));
}

/* The names stand at 1, 2 and so on. gnuplot reads a tic's label as a format, so "%" is doubled. */
static void add_named_axis(struct script *script, char axis, name_list names)
{
    const bool is_map = script->chart->kind == CHART_HEAT_MAP;
    const int step = is_map ? (names.count + MOST_MAP_TICS - 1) / MOST_MAP_TICS : 1;
    bool is_crowded = false;
    ADD(script, "set %crange [%g:%g]\nset %ctics nomirror scale 0 (", axis, is_map ? 0.5 : 0.4,
        names.count + (is_map ? 0.5 : 0.6), axis);
    for (int i = 0; i < names.count; i += step) {
        ADD(script, "%s", i == 0 ? "" : ", \\\n    ");
        for (const char *at = quoted(script, names.items[i]); *at; at++)
            ADD(script, "%c%s", *at, *at == '%' ? "%" : "");
        ADD(script, " %d", i + 1);
        is_crowded |= text_width(text_printable(names.items[i], script->arena)) >
                      UPRIGHT_TICS_WIDTH * step / names.count;
    }
    ADD(script, ")\n%s",
        axis != 'x' || !is_crowded ? ""
        : is_map                   ? "set xtics rotate by 40 right\n"
                                   : "set xtics rotate by 40 right\nset lmargin 18\n");
}

static void add_x_axis(struct script *script)
{
    const struct range x = script->x;
    if (script->chart->categories.count > 0) {
        add_named_axis(script, 'x', script->chart->categories);
    } else if (script->chart->is_x_logarithmic && x.least > 0 && x.most >= 4 * x.least) {
        /* A narrower range may hold no two powers of two, and so too few tics to read. */
        ADD(script, "set logscale x %d\nset xrange [%.9e:%.9e]\n", x.most / x.least > 2000 ? 10 : 2,
            x.least / 1.1, x.most * 1.1);
    } else {
        const double margin = 0.03 * (x.most > x.least ? x.most - x.least : fmax(fabs(x.most), 1));
        ADD(script, "set xrange [%.9e:%.9e]\n", x.least - margin, x.most + margin);
    }
}

/* Values are drawn from zero, so that heights compare as ratios. */
static void add_axes(struct script *script)
{
    struct range y = script->values;
    EACH (mark, script->chart->marks)
        range_cover(&y, mark->value);
    if (script->chart->kind == CHART_PARITY) {
        const struct range both = {fmin(script->x.least, y.least) / 1.3, fmax(script->x.most, y.most) * 1.3};
        ADD(script, "set size square\nset logscale xy %d\nset xrange [%.9e:%.9e]\nset yrange [%.9e:%.9e]\n",
            both.most / both.least > 200 ? 10 : 2, both.least, both.most, both.least, both.most);
    } else {
        add_x_axis(script);
        ADD(script, "set yrange [%.9e:%.9e]\n", fmin(0, 1.05 * y.least), y.most > 0 ? 1.05 * y.most : 1);
    }
    ADD(script,
        "set format \"%%g\"\nset tics nomirror\nset border 3\nset key outside right top reverse Left\n"
        "set grid %sytics linetype 1 linecolor rgb \"#e0e0e0\"\n",
        script->chart->categories.count > 0 ? "" : "xtics ");
}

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
            position_count(chart) > MOST_MARKED_POINTS ? 0.3 : 0.7);
    ADD(script, " linecolor rgb \"%s\" title %s", gnuplot_colour(index),
        quoted(script, chart->series.items[index].name));
}

static void add_curves(struct script *script)
{
    const struct chart *chart = script->chart;
    add_label(script, "ylabel", chart->value_label);
    add_axes(script);
    if (chart->kind == CHART_BARS)
        ADD(script, "bar = 0.8 / %d\nset boxwidth bar\nset style fill solid noborder\n", chart->series.count);
    for (int i = 0; i < chart->series.count; i++)
        add_series(script, i);
    for (int i = 0; i < chart->marks.count; i++)
        ADD(script, ", \\\n     %.6g with lines dashtype %d linewidth 2 linecolor \"black\" title %s",
            chart->marks.items[i].value, i + 2, quoted(script, chart->marks.items[i].name));
    ADD(script, "%s\n",
        chart->kind == CHART_PARITY ? ", x with lines dashtype 2 linecolor \"black\" notitle" : "");
}

static void add_colour_range(struct script *script, const char *label, struct range values)
{
    const double least_span = values.least == 0 ? 1e-9 : 1e-3 * fabs(values.least);
    add_label(script, "cblabel offset 1.5,0", label);
    ADD(script, "set cbrange [%.9e:%.9e]\nset format cb \"%%g\"\n", values.least,
        fmax(values.most, values.least + least_span));
}

/* A name stands on the side of its point that has more room. */
static void add_point_names(struct script *script)
{
    const struct chart *chart = script->chart;
    for (int i = 0; i < chart->point_names.count; i++) {
        const double x = x_at(chart, i);
        if (chart->point_names.items[i])
            ADD(script, "set label %s at first %.9e, first %.9e %s front font \",9\"\n",
                quoted(script, chart->point_names.items[i]), x, chart->series.items[0].values[i],
                x - script->x.least > 0.9 * (script->x.most - script->x.least) ? "right offset 0,0.8"
                                                                               : "left offset 0.5,0.6");
    }
}

static void add_front(struct script *script)
{
    const struct chart *chart = script->chart;
    assert(chart->series.items && chart->series.count >= 2);
    const struct series *colours = colours_of(chart);
    struct range shades = {INFINITY, -INFINITY};
    for (int i = 0; colours && i < position_count(chart); i++)
        range_cover(&shades, colours->values[i]);
    const bool has_colours = colours && shades.least <= shades.most;
    add_label(script, "ylabel", chart->value_label);
    add_axes(script);
    add_point_names(script);
    if (has_colours) {
        add_colour_range(script, colours->name, shades);
        ADD(script, "set palette defined (0 \"#440154\", 1 \"#21918C\", 2 \"#E5C51B\")\n");
    }
    ADD(script,
        "set key below center horizontal\nset datafile missing NaN\n"
        "plot %s using 1:($3) with points pointtype 6 pointsize 0.7 linecolor rgb \"#999999\" title %s, \\\n"
        "     %s using 1:($2)",
        script->source, quoted(script, chart->series.items[1].name), script->source);
    if (has_colours)
        ADD(script, ":4 with points pointtype 7 pointsize 1.2 linecolor palette");
    else
        ADD(script, " with linespoints linewidth 2 pointtype 7 linecolor rgb \"%s\"", gnuplot_colour(0));
    ADD(script, " title %s\n", quoted(script, chart->series.items[0].name));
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
    add_named_axis(script, 'x', chart->categories);
    add_named_axis(script, 'y', rows);
    ADD(script,
        "unset key\n"
        "set palette defined (0 \"#FFF3B0\", 1 \"#F2B134\", 2 \"#D9541E\")\n"
        "y(row) = valid(row + 1) ? row : NaN\n"
        "plot for [row = 1:%d] %s using 1:(y(row)):(0.5):(0.5):row + 1 with boxxyerror fillstyle solid "
        "noborder linecolor palette",
        rows.count, script->source);
    if (chart->categories.count <= MOST_LABELLED_SIDE && rows.count <= 2 * MOST_LABELLED_SIDE)
        ADD(script,
            ", for [row = 1:%d] %s using 1:(y(row)):(sprintf(\"%%.4g\", column(row + 1))) with labels",
            rows.count, script->source);
    ADD(script, "\n");
}

/* The dots of a category are spread across its bar, so that equal ones do not hide each other. */
static void add_dots(struct script *script, struct range *values)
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
    struct range values = script->values;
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
    add_named_axis(script, 'y', chart->categories);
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

/* The script draws on standard output. A chart of strips is as high as they need. */
static const char *script_finish(struct script *script, const struct picture_format *format)
{
    const struct chart *chart = script->chart;
    const bool has_strips = chart->kind == CHART_STRIPS;
    const double height = has_strips ? fmin(0.27 + 0.11 * chart->categories.count, 2) : 1;
    ADD(script,
        "set encoding utf8\nset terminal %s size %g%s,%g%s font \"sans,%d\" noenhanced background "
        "\"white\"\n",
        format->terminal, format->width, format->unit,
        *format->unit ? height * format->height : round(height * format->height), format->unit,
        format->font_size + (has_strips ? 3 : 0));
    add_label(script, "title", chart->title);
    add_label(script, "xlabel", chart->x_label);
    plotters[chart->kind](script);
    return text_finish(&script->text, script->arena);
}

static const struct picture_format *find_format(const char *path, struct error *error)
{
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < LENGTH(picture_formats); i++)
        if (strcasecmp(extension, picture_formats[i].extension) == 0)
            return &picture_formats[i];
    error_set_at(error, (struct place){path},
                 "this names no kind of picture; end the name in .svg, .png or .pdf");
    return NULL;
}

bool chart_check_path(const char *path, struct error *error)
{
    return find_format(path, error) && file_check_writable(path, error);
}

bool chart_draw(const struct chart *chart, const char *path, const char **note, struct arena *arena,
                struct error *error)
{
    const struct picture_format *format = find_format(path, error);
    struct script script = script_start(chart, "$data", arena);
    const char *reason = "no point has a value";
    *note = NULL;
    ADD(&script, "$data << END\n%sEND\n", data_of(&script));
    if (!format || (script.values.least <= script.values.most &&
                    !gnuplot_draw(script_finish(&script, format), path, &reason, arena, error)))
        return false;
    if (reason)
        *note = arena_printf(arena, "No plot was drawn to %s: %s.", text_printable(path, arena), reason);
    return true;
}

bool chart_save(const struct chart *chart, const char *folder, const char *name, const char **note,
                struct arena *arena, struct error *error)
{
    const char *picture = arena_printf(arena, "%s/%s.svg", folder, name);
    struct script script = script_start(chart, arena_printf(arena, "\"%s.dat\"", name), arena);
    const char *data = arena_printf(
        arena, "# The category's number, then one column for each series. The script names them.\n%s",
        data_of(&script));
    ADD(&script, "# To redraw, run `gnuplot %s.gp` in this folder.\nset output \"%s.svg\"\n", name, name);
    *note = NULL;
    if (!folder_write(folder, arena_printf(arena, "%s.dat", name), data, arena, error) ||
        !folder_write(folder, arena_printf(arena, "%s.gp", name), script_finish(&script, &picture_formats[0]),
                      arena, error) ||
        !chart_draw(chart, picture, note, arena, error))
        return false;
    if (*note)
        unlink(picture);
    return true;
}
