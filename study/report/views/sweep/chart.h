/* The charts of a sweep. They are made to go into a paper as they are, so they have no title, and name
 * everything in words. Each leaves out the points that are not done. */
#pragma once

#include "study/report/formats/chart.h"
#include "study/sweep/findings.h"

/* The sweep's objective along the last axis that has several values: as a heat map where two keys are varied
 * and nothing else, or where that axis is not of numbers, and otherwise as curves. */
struct chart sweep_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                         struct arena *arena);

/* The objective along an axis of numbers, with a curve for each combination of the other axes. */
struct chart sweep_curves(const struct sweep *sweep, const struct sweep_findings *findings, int across,
                          struct arena *arena);

/* Every point that has the figures of the front, with those on it marked. */
struct chart sweep_front_chart(const struct sweep *sweep, const struct sweep_findings *findings,
                               struct arena *arena);

/* The axes that have several values. */
int_list sweep_long_axes(const struct sweep *sweep, struct arena *arena);
