/* A chart's gnuplot script while it is written. data.c gives its numbers, axes.c its ranges and tics,
 * point_names.c the names on a front, and plots.c the commands that draw each kind of chart. */
#pragma once

#include "sim/base/text.h"
#include "study/report/formats/chart.h"
#include "study/report/formats/gnuplot.h"

/* Of a chart for print. Each terminal needs its own, for the picture to look the same. */
struct print_sizes {
    int font;
    double point;
};

struct script {
    const struct chart *chart;
    const char *source; /* what gnuplot reads the data from: a file's name in quotes, or a data block */
    struct chart_range x, values;
    struct chart_range y; /* of the value axis, once that is added */
    struct print_sizes printed;
    text_builder text;
    struct arena *arena;
};

#define ADD(script, ...) text_printf(&(script)->text, (script)->arena, __VA_ARGS__)

/* The series that colours a front, or NULL. */
static inline const struct series *colours_of(const struct chart *chart)
{
    return chart->kind == CHART_FRONT && chart->series.count > 2 ? &chart->series.items[2] : NULL;
}

static inline const char *quoted(const struct script *script, const char *text)
{
    return gnuplot_string(text ? text : "", script->arena);
}

static inline void add_label(struct script *script, const char *setting, const char *label)
{
    if (label)
        ADD(script, "set %s %s\n", setting, quoted(script, label));
}

/* An empty script that knows the ranges of the chart's numbers. */
struct script script_start(const struct chart *chart, const char *source, struct arena *arena);

/* One line for each position, from left to right: its x, the value of each series, and then each bound. */
const char *script_data(struct script *script);

/* The names stand at 1, 2 and so on. `axis` is 'x' or 'y'. */
void script_add_named_axis(struct script *script, char axis, name_list names);

/* Both axes, the grid and the legend of a chart whose values run upwards. */
void script_add_axes(struct script *script);

/* Makes `axis`, which is "x", "y" or "cb", logarithmic, with tics that suit `range`. */
void script_add_logarithmic_tics(struct script *script, const char *axis, struct chart_range range);

/* Of a front, once its axes are added. */
void script_add_point_names(struct script *script);

/* All that follows the terminal, the title and the label of x. */
void script_add_plot(struct script *script);
