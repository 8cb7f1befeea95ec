/* Charts, drawn by gnuplot or by a sweep's page. A chart is a row of positions along x, and series that each
 * have a value at every position. */
#pragma once

#include <math.h>

#include "sim/io/names.h"

enum chart_kind {
    CHART_BARS,
    CHART_LINES,
    CHART_PARITY,   /* points alone, on equal logarithmic axes, with the diagonal; all are above 0 */
    CHART_HEAT_MAP, /* each series is a row of cells, from the bottom up */
    CHART_STRIPS, /* one series, as a level bar for each category from the top down, with dots on the bars */
    /* Two series of points: a front, which a line joins, and the rest, in grey. A third series takes the
     * place of the line, as the colours of the front's points. */
    CHART_FRONT,
};

struct series {
    const char *name;
    const double *values; /* one that is not finite leaves a gap */
    const int *points;    /* optional: the number of the sweep's point at each position */
    const double *bound;  /* optional: the values of that bound of the chart which holds for it */
};

/* What a series cannot go below, as a dashed line of its colour. */
struct chart_bound {
    int series; /* NONE if it is that of them all */
    const double *values;
};

/* A value that is singled out: with a ring, or on a heat map with a frame. */
struct chart_knee {
    int series, position;
};

/* A dashed line across the chart. */
struct chart_mark {
    const char *name;
    double value;
};

struct chart_dot {
    int category;
    double value;
};

/* Numbers are shown as given, so scale them to the units that the labels name. Any text may be NULL. */
struct chart {
    enum chart_kind kind;
    const char *title, *x_label, *value_label;
    /* The positions are either named and evenly spaced, or else numbers, in any order. */
    name_list categories;
    LIST(double) xs;
    bool is_x_logarithmic;    /* ignored unless every x is above 0, and they span a factor of 4 */
    const char *series_label; /* of a heat map's rows */
    LIST(struct series) series;
    LIST(struct chart_mark) marks;
    LIST(struct chart_dot) dots; /* of strips, category by category */
    const char *dots_name;
    name_list point_names;           /* of a front: none, or one for each position */
    LIST(struct chart_bound) bounds; /* of lines */
    LIST(struct chart_knee) knees;
    const char *bounds_name, *knees_name;
    LIST(double) x_tics;       /* none leaves the choice to whoever draws */
    bool is_value_logarithmic; /* then every value, bound and mark is above 0, and they are not all equal */
    bool is_for_print;         /* its text is large enough to be read at the width of a paper's column */
};

static inline int chart_position_count(const struct chart *chart)
{
    return chart->categories.count > 0 ? chart->categories.count : chart->xs.count;
}

static inline double chart_x_at(const struct chart *chart, int position)
{
    return chart->categories.count > 0 ? position + 1 : chart->xs.items[position];
}

struct chart_range {
    double least, most;
};

/* Widens the range to hold `value`, if that is finite. */
static inline void range_cover(struct chart_range *range, double value)
{
    if (isfinite(value))
        *range = (struct chart_range){fmin(range->least, value), fmax(range->most, value)};
}

/* Says ahead of long work whether `path` ends in .svg, .png or .pdf, and can be written. */
bool chart_check_path(const char *path, struct error *error);

/* Replaces `path` whole or not at all. Where gnuplot is missing or fails, or there is no value to draw, this
 * still succeeds, and `*note` says why there is no picture. Otherwise `*note` is NULL. */
bool chart_draw(const struct chart *chart, const char *path, const char **note, struct arena *arena,
                struct error *error);

/* Draws NAME.svg in `folder`, and keeps its script and data there for users to restyle, as NAME.gp and
 * NAME.dat.
 * `*note` is as above. Where there is one, no older picture stays. */
bool chart_save(const struct chart *chart, const char *folder, const char *name, const char **note,
                struct arena *arena, struct error *error);
