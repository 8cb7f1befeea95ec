/* Each picture is one script with its numbers inside. gnuplot draws it on standard output, and we write the
 * file. Ranges are always stated, since gnuplot refuses to scale to a single value. */
#include "study/report/formats/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/report/formats/gnuplot.h"
#include "study/report/formats/text.h"

enum { MOST_TICS = 16, MOST_LABELLED_SIDE = 12, UPRIGHT_TICS_WIDTH = 70, MOST_MARKED_POINTS = 40 };

static const struct format {
    const char *extension, *terminal;
} formats[] = {
    {".svg", "svg size 960,560 font \"sans,13\""},
    {".png", "pngcairo size 960,560 font \"sans,11\""},
    {".pdf", "pdfcairo size 8in,4.67in font \"sans,12\""},
};

struct range {
    double least, most;
};

static const struct range empty_range = {INFINITY, -INFINITY};

static void range_cover(struct range *range, double value)
{
    if (isfinite(value))
        *range = (struct range){fmin(range->least, value), fmax(range->most, value)};
}

static const struct format *find_format(const char *path, struct error *error)
{
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < LENGTH(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    error_set_at(error, (struct place){path, 0},
                 "this names no kind of picture; end the name in .svg, .png or .pdf");
    return NULL;
}

bool plot_check_path(const char *path, struct error *error)
{
    return find_format(path, error) && file_check_writable(path, error);
}

/* `body` is NULL where there is nothing to draw. */
static bool draw(const char *body, const char *path, const char **note, struct arena *arena,
                 struct error *error)
{
    *note = NULL;
    const struct format *format = find_format(path, error);
    if (!format)
        return false;
    const char *reason = "no point has a value";
    if (body) {
        const char *script =
            arena_printf(arena, "set encoding utf8\nset terminal %s noenhanced background \"white\"\n%s",
                         format->terminal, body);
        if (!gnuplot_draw(script, NULL, path, &reason, arena, error))
            return false;
    }
    if (reason)
        *note = arena_printf(arena, "No plot was drawn to %s: %s.", text_printable(path, arena), reason);
    return true;
}

static void add_label(text_builder *text, const char *setting, const char *label, struct arena *arena)
{
    if (label)
        text_printf(text, arena, "set %s %s\n", setting, gnuplot_string(label, arena));
}

static int compare_points(const void *first, const void *second)
{
    const struct plot_point *a = first;
    const struct plot_point *b = second;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return (a->y > b->y) - (a->y < b->y);
}

/* An empty line of data breaks the drawn one. */
static void add_points(text_builder *text, const struct plot_line *line, int index, struct arena *arena)
{
    LIST(struct plot_point) sorted = {0};
    EACH (point, line->points)
        if (isfinite(point->x))
            PUSH(arena, &sorted, (struct plot_point){point->x, isfinite(point->y) ? point->y : INFINITY});
    if (sorted.items)
        qsort(sorted.items, (size_t)sorted.count, sizeof *sorted.items, compare_points);
    text_printf(text, arena, "$line%d << END\n", index);
    EACH (point, sorted)
        text_add(text, arena,
                 isfinite(point->y) ? arena_printf(arena, "%.9g %.9g\n", point->x, point->y) : "\n");
    text_add(text, arena, "END\n");
}

static void add_x_axis(text_builder *text, struct range x, bool is_logarithmic, struct arena *arena)
{
    /* A narrower range may hold no two powers of two, and so too few tics to read. */
    if (is_logarithmic && x.least > 0 && x.most >= 4 * x.least) {
        text_printf(text, arena, "set logscale x %d\nset xrange [%.9e:%.9e]\n",
                    x.most / x.least > 2000 ? 10 : 2, x.least / 1.1, x.most * 1.1);
        return;
    }
    const double margin = 0.03 * (x.most > x.least ? x.most - x.least : fmax(fabs(x.most), 1));
    text_printf(text, arena, "set xrange [%.9e:%.9e]\n", x.least - margin, x.most + margin);
}

static void add_axes(text_builder *text, const struct plot *plot, struct range x, struct range y,
                     struct arena *arena)
{
    if (plot->is_parity) {
        const struct range both = {fmin(x.least, y.least) / 1.3, fmax(x.most, y.most) * 1.3};
        text_printf(text, arena,
                    "set size square\nset logscale xy %d\nset xrange [%.9e:%.9e]\nset yrange [%.9e:%.9e]\n",
                    both.most / both.least > 200 ? 10 : 2, both.least, both.most, both.least, both.most);
        return;
    }
    add_x_axis(text, x, plot->is_x_logarithmic, arena);
    /* From zero, so that heights compare as ratios. */
    text_printf(text, arena, "set yrange [%.9e:%.9e]\n", fmin(0, 1.05 * y.least),
                y.most > 0 ? 1.05 * y.most : 1);
}

static void add_curves(text_builder *text, const struct plot *plot, struct arena *arena)
{
    static const int point_types[] = {7, 5, 9, 13,
                                      11}; /* filled shapes; five, so that they outlast the colours */
    for (int i = 0; i < plot->lines.count; i++) {
        const struct plot_line *line = &plot->lines.items[i];
        text_printf(text, arena,
                    "%s $line%d using 1:2 with %s linewidth 2 pointtype %d pointsize %g "
                    "linecolor rgb \"%s\" title %s",
                    i == 0 ? "plot" : ",", i, plot->is_parity ? "points" : "linespoints",
                    point_types[i % LENGTH(point_types)], line->points.count > MOST_MARKED_POINTS ? 0.3 : 0.7,
                    gnuplot_colour(i), gnuplot_string(line->name ? line->name : "", arena));
    }
    for (int i = 0; i < plot->marks.count; i++) {
        const struct chart_mark *mark = &plot->marks.items[i];
        if (isfinite(mark->value))
            text_printf(text, arena, ", %.9e with lines dashtype %d linewidth 2 linecolor \"black\" title %s",
                        mark->value, i + 2, gnuplot_string(mark->name ? mark->name : "", arena));
    }
    text_add(text, arena, plot->is_parity ? ", x with lines dashtype 2 linecolor \"black\" notitle\n" : "\n");
}

static const char *plot_script(const struct plot *plot, struct arena *arena)
{
    text_builder text = {0};
    struct range x = empty_range;
    struct range y = empty_range;
    for (int i = 0; i < plot->lines.count; i++) {
        add_points(&text, &plot->lines.items[i], i, arena);
        EACH (point, plot->lines.items[i].points) {
            range_cover(&x, point->x);
            range_cover(&y, isfinite(point->x) ? point->y : NAN);
        }
    }
    if (y.least > y.most)
        return NULL;
    EACH (mark, plot->marks)
        range_cover(&y, mark->value);
    add_label(&text, "title", plot->title, arena);
    add_label(&text, "xlabel", plot->x_label, arena);
    add_label(&text, "ylabel", plot->y_label, arena);
    add_axes(&text, plot, x, y, arena);
    text_add(&text, arena,
             "set format \"%g\"\nset tics nomirror\nset border 3\nset key outside right top reverse Left\n"
             "set grid xtics ytics linetype 1 linecolor rgb \"#e0e0e0\"\n");
    add_curves(&text, plot, arena);
    return text_finish(&text, arena);
}

bool plot_write(const struct plot *plot, const char *path, const char **note, struct arena *arena,
                struct error *error)
{
    return draw(plot_script(plot, arena), path, note, arena, error);
}

/* gnuplot reads a tic's label as a format, so "%" is doubled. */
static const char *tic_string(const char *name, struct arena *arena)
{
    text_builder doubled = {0};
    for (const char *at = gnuplot_string(name, arena); *at; at++)
        text_add_bytes(&doubled, arena, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    return text_finish(&doubled, arena);
}

static void add_named_axis(text_builder *text, char axis, name_list names, struct arena *arena)
{
    const int step = (names.count + MOST_TICS - 1) / MOST_TICS;
    bool is_crowded = false;
    text_printf(text, arena, "set %crange [-0.5:%d.5]\nset %ctics nomirror scale 0 (", axis, names.count - 1,
                axis);
    for (int i = 0; i < names.count; i += step) {
        text_printf(text, arena, "%s%s %d", i == 0 ? "" : ", ", tic_string(names.items[i], arena), i);
        is_crowded |=
            text_width(text_printable(names.items[i], arena)) > UPRIGHT_TICS_WIDTH * step / names.count;
    }
    text_add(text, arena, axis == 'x' && is_crowded ? ")\nset xtics rotate by 40 right\n" : ")\n");
}

/* Returns the range of their values. */
static struct range add_cells(text_builder *text, const struct heat_map *map, struct arena *arena)
{
    struct range values = empty_range;
    const double *value = map->values;
    text_add(text, arena, "$cells << END\n");
    for (int row = 0; row < map->rows.count; row++) {
        for (int column = 0; column < map->columns.count; column++, value++) {
            range_cover(&values, *value);
            if (isfinite(*value))
                text_printf(text, arena, "%d %d %.9g\n", column, row, *value);
        }
    }
    text_add(text, arena, "END\n");
    return values;
}

static const char *heat_map_script(const struct heat_map *map, struct arena *arena)
{
    text_builder text = {0};
    const struct range values = add_cells(&text, map, arena);
    if (values.least > values.most)
        return NULL;
    add_label(&text, "title", map->title, arena);
    add_label(&text, "xlabel", map->x_label, arena);
    add_label(&text, "ylabel", map->y_label, arena);
    add_label(&text, "cblabel offset 1.5,0", map->value_label, arena);
    add_named_axis(&text, 'x', map->columns, arena);
    add_named_axis(&text, 'y', map->rows, arena);
    const double least_span = values.least == 0 ? 1e-9 : 1e-3 * fabs(values.least);
    text_printf(&text, arena, "set cbrange [%.9e:%.9e]\n", values.least,
                fmax(values.most, values.least + least_span));
    /* Light enough throughout for black figures, and nowhere white, which is a gap. */
    text_add(
        &text, arena,
        "set palette defined (0 \"#FFF3B0\", 1 \"#F2B134\", 2 \"#D9541E\")\nset format cb \"%g\"\nunset key\n"
        "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder linecolor palette");
    if (map->columns.count <= MOST_LABELLED_SIDE && map->rows.count <= 2 * MOST_LABELLED_SIDE)
        text_add(&text, arena, ", $cells using 1:2:(sprintf(\"%.4g\", $3)) with labels");
    text_add(&text, arena, "\n");
    return text_finish(&text, arena);
}

bool heat_map_write(const struct heat_map *map, const char *path, const char **note, struct arena *arena,
                    struct error *error)
{
    return draw(heat_map_script(map, arena), path, note, arena, error);
}
