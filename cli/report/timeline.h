/* What every replay gives, whether of a mapping or of a task graph: the latency, what contention cost, and
 * how each link and accelerator spent the time. */
#pragma once

#include "cli/report/record.h"
#include "mapping/memory.h"
#include "sim/engine/replay.h"

struct outcome {
    const struct platform *platform;
    const struct timeline *timeline;
    double latency_no_contention_s;
    const int *designs;              /* for each accelerator; NULL without a mapping */
    const struct memory_use *memory; /* likewise */
};

/* The table that opens a report: a figure and a remark on it a row. It starts with the latency. */
struct grid summary_start(const struct page *page, const struct outcome *outcome);
void summary_add_contention(struct grid *summary, const struct outcome *outcome);

/* The busiest links, then the accelerators. */
void report_usage(const struct page *page, const struct outcome *outcome);

void record_latency(struct record root, const struct outcome *outcome);
void record_usage(struct record root, const struct outcome *outcome);
