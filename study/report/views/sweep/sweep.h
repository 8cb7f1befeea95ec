/* The report of a sweep, its CSV table and its chart. Each leaves out the points that are not done. */
#pragma once

#include "study/report/formats/chart.h"
#include "study/report/report.h"
#include "study/sweep/findings.h"

void view_sweep(struct report *report, const struct sweep *sweep, const struct sweep_findings *findings);

/* One flat row for each point. */
const struct record *sweep_table(const struct sweep *sweep, const struct sweep_findings *findings,
                                 struct arena *arena);

/* `target_s` is drawn as a line, unless it is NaN. */
struct chart sweep_chart(const struct sweep *sweep, double target_s, struct arena *arena);

/* Every point that has the figures of the front, with those on it marked. */
struct chart sweep_front_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                               struct arena *arena);

/* "link.bandwidth=8Gbps batch=4": the point's values on the axes that have several, but for `except`. */
const char *sweep_label(const struct sweep *sweep, int point, int except, struct arena *arena);
