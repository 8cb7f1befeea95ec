/* The report of a sweep and its CSV table. Each leaves out the points that are not done. */
#pragma once

#include "study/report/report.h"
#include "study/sweep/findings.h"

void view_sweep(struct report *report, const struct sweep *sweep, const struct sweep_findings *findings);

/* One flat row for each point. */
const struct record *sweep_table(const struct sweep *sweep, const struct sweep_findings *findings,
                                 struct arena *arena);

/* "link.bandwidth=8Gbps batch=4": the point's values on the axes that have several, but for `except`. */
const char *sweep_label(const struct sweep *sweep, int point, int except, struct arena *arena);
