/* A sweep as text, JSON, CSV and a plot. Each leaves out the points that are not done. */
#pragma once

#include "study/report/formats/page.h"
#include "study/sweep/sweep.h"

struct sweep_outputs {
    bool as_json;
    const char *csv_path, *plot_path; /* or NULL */
    double target_s;                  /* or NaN */
};

/* Prints even if a file cannot be written. */
bool report_sweep(const struct page *page, const struct sweep *sweep, const struct sweep_outputs *outputs,
                  struct error *error);

/* As plot_write, to the outputs' plot_path. */
bool sweep_plot(const struct sweep *sweep, const struct sweep_outputs *outputs, const char **note,
                struct arena *arena, struct error *error);

/* "link.bandwidth=8Gbps batch=4": the point's values on the axes that have several, but for `except`. */
const char *sweep_label(const struct sweep *sweep, int point, int except, struct arena *arena);
