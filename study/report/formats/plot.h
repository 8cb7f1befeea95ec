/* Pictures of a sweep, drawn by gnuplot: lines over a numeric axis, or a heat map of two parameters. */
#pragma once

#include "study/report/formats/chart.h"

struct plot_point {
    double x, y; /* if either is not finite, the line has a gap */
};

struct plot_line {
    const char *name;
    LIST(struct plot_point) points; /* in any order */
};

/* Numbers are shown as given, so scale them to the units that the labels name. Any text may be NULL. */
struct plot {
    const char *title, *x_label, *y_label;
    bool is_x_logarithmic; /* ignored unless every x is above 0, and they span a factor of 4 */
    bool is_parity;        /* points alone, on equal logarithmic axes, with the diagonal; all are above 0 */
    LIST(struct plot_line) lines;
    LIST(struct chart_mark) marks; /* each at a value of y */
};

struct heat_map {
    const char *title, *x_label, *y_label, *value_label;
    name_list columns, rows; /* evenly spaced, from the left and from the bottom */
    const double *values;    /* at row x columns.count + column; one that is not finite leaves a gap */
};

/* Says ahead of long work whether `path` ends in .svg, .png or .pdf, and can be written. */
bool plot_check_path(const char *path, struct error *error);

/* These two replace `path` whole or not at all. Where gnuplot is missing or fails, or there is no value to
 * draw, they still succeed, and `*note` says why there is no picture; otherwise it is NULL. */
bool plot_write(const struct plot *plot, const char *path, const char **note, struct arena *arena,
                struct error *error);
bool heat_map_write(const struct heat_map *map, const char *path, const char **note, struct arena *arena,
                    struct error *error);
