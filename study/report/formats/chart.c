/* The data file holds numbers alone. gnuplot runs in the chart's folder, so that no path need be quoted and
 * the script still works when the folder is moved. */
#include "study/report/formats/chart.h"

#include <math.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/gnuplot.h"
#include "study/report/formats/text.h"

enum { UPRIGHT_LABELS_WIDTH = 80 };

static const char *chart_data(const struct chart *chart, struct arena *arena)
{
    text_builder text = {0};
    text_add(&text, arena,
             "# The category's number, then one column for each series. The script names them.\n");
    for (int i = 0; i < chart->categories.count; i++) {
        text_printf(&text, arena, "%d", i + 1);
        EACH (series, chart->series)
            text_printf(&text, arena, " %.6g", isfinite(series->values[i]) ? series->values[i] : NAN);
        text_add(&text, arena, "\n");
    }
    return text_finish(&text, arena);
}

static void add_categories(text_builder *text, const struct chart *chart, struct arena *arena)
{
    bool is_crowded = false;
    text_printf(text, arena, "array category[%d]\n", chart->categories.count);
    for (int i = 0; i < chart->categories.count; i++) {
        const char *name = chart->categories.items[i];
        text_printf(text, arena, "category[%d] = %s\n", i + 1, gnuplot_string(name, arena));
        is_crowded |=
            text_width(text_printable(name, arena)) > UPRIGHT_LABELS_WIDTH / chart->categories.count;
    }
    text_printf(text, arena, "set xrange [0.4:%d.6]\nset xtics nomirror scale 0%s\n", chart->categories.count,
                is_crowded ? " rotate by 40 right\nset lmargin 18" : "");
}

/* Bars start at zero, or their lengths mislead. */
static void add_value_axis(text_builder *text, const struct chart *chart, struct arena *arena)
{
    text_printf(text, arena, "set ylabel %s\nset yrange [*<0:0<*]\nset ytics nomirror\n",
                gnuplot_string(chart->value_label, arena));
    text_add(text, arena, "set grid ytics linetype 1 linecolor rgb \"#e0e0e0\"\nset border 3\n");
}

static const char *series_plot(const struct chart *chart, int index, const char *stem, struct arena *arena)
{
    const bool bars = chart->kind == CHART_BARS;
    const char *position =
        bars ? arena_printf(arena, "($1 + %g * bar)", index - (chart->series.count - 1) / 2.0) : "1";
    return arena_printf(arena, "\"%s.dat\" using %s:%d with %s linecolor rgb \"%s\" title %s", stem, position,
                        index + 2, bars ? "boxes" : "linespoints linewidth 2", gnuplot_colour(index),
                        gnuplot_string(chart->series.items[index].name, arena));
}

/* `output` is the line that names the picture, or "" for standard output. */
static const char *chart_script(const struct chart *chart, const char *stem, const char *output,
                                struct arena *arena)
{
    text_builder text = {0};
    text_printf(&text, arena,
                "# To redraw, run `gnuplot %s.gp` in this folder.\nset encoding utf8\n"
                "set terminal svg size 960,560 font \"sans,13\" noenhanced background \"white\"\n"
                "%sset title %s\nset key outside right top reverse Left\n",
                stem, output, gnuplot_string(chart->title, arena));
    add_categories(&text, chart, arena);
    add_value_axis(&text, chart, arena);
    if (chart->kind == CHART_BARS)
        text_printf(&text, arena, "bar = 0.8 / %d\nset boxwidth bar\nset style fill solid noborder\n",
                    chart->series.count);
    text_printf(&text, arena,
                "plot \"%s.dat\" using 1:(0):xtic(category[int($1)]) with dots linecolor 0 notitle", stem);
    for (int i = 0; i < chart->series.count; i++)
        text_printf(&text, arena, ", \\\n     %s", series_plot(chart, i, stem, arena));
    for (int i = 0; i < chart->marks.count; i++)
        text_printf(&text, arena,
                    ", \\\n     %.6g with lines dashtype %d linewidth 2 linecolor \"black\" title %s",
                    chart->marks.items[i].value, i + 2, gnuplot_string(chart->marks.items[i].name, arena));
    text_add(&text, arena, "\n");
    return text_finish(&text, arena);
}

bool chart_write(const struct chart *chart, const char *folder, const char *stem, const char **note,
                 struct arena *arena, struct error *error)
{
    const char *script = arena_printf(arena, "%s.gp", stem);
    const char *output = arena_printf(arena, "set output \"%s.svg\"\n", stem);
    const char *picture = arena_printf(arena, "%s/%s.svg", folder, stem);
    const char *reason = NULL;
    *note = NULL;
    if (!folder_write(folder, arena_printf(arena, "%s.dat", stem), chart_data(chart, arena), arena, error) ||
        !folder_write(folder, script, chart_script(chart, stem, output, arena), arena, error) ||
        !gnuplot_draw(chart_script(chart, stem, "", arena), folder, picture, &reason, arena, error))
        return false;
    if (reason) {
        unlink(picture);
        *note = arena_printf(arena, "No chart was drawn: %s. `gnuplot %s` in %s draws it.", reason, script,
                             folder);
    }
    return true;
}
