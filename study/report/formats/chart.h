/* A chart, drawn by gnuplot. Its script and data are kept beside the picture, for users to restyle. */
#pragma once

#include "sim/io/names.h"

enum chart_kind { CHART_BARS, CHART_LINES };

struct series {
    const char *name;
    const double *values; /* one a category; one that is not finite leaves a gap */
};

/* A dashed line across the chart. */
struct chart_mark {
    const char *name;
    double value;
};

struct chart {
    enum chart_kind kind;
    const char *title, *value_label;
    name_list categories;       /* evenly spaced; one or more */
    LIST(struct series) series; /* one or more */
    LIST(struct chart_mark) marks;
};

/* Writes STEM.gp and STEM.dat in `folder`, and has gnuplot draw STEM.svg. `stem` is ours, not a user's. Where
 * gnuplot is missing or fails, the rest still counts as done, no older picture stays, and `*note` says why;
 * otherwise it is NULL. */
bool chart_write(const struct chart *chart, const char *folder, const char *stem, const char **note,
                 struct arena *arena, struct error *error);
