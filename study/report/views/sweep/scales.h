/* Chooses the units and the scales of a sweep's charts from the numbers that they show. */
#pragma once

#include "study/report/formats/chart.h"
#include "study/sweep/sweep.h"

/* A figure of the points, in a unit that suits its size. */
struct drawn_figure {
    const struct metric_field *field;
    const char *label; /* "Latency (ms)" */
    double unit;       /* what the label names, in the unit of the field */
};

struct drawn_figure drawn_figure_of(const struct sweep *sweep, const struct metric_field *field,
                                    struct arena *arena);

/* NaN where the point is not done or lacks the figure. */
double drawn_value(const struct sweep *sweep, struct drawn_figure figure, int point);

/* Whether a linear axis would flatten some of the chart's values. It does if they span a factor of 100, or if
 * a whole curve, row, bound or mark lies in the lowest tenth of the axis. */
bool values_need_logarithm(const struct chart *chart);

/* Whether the chart's xs are spread more evenly on a logarithmic axis, as 1, 2, 4 and 8 are. */
bool xs_need_logarithm(const struct chart *chart, struct arena *arena);

/* Puts the tics at the xs themselves, if those are round and stand well apart. */
void choose_x_tics(struct chart *chart, struct arena *arena);
