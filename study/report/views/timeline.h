/* What every replay gives, whether of a mapping or of a task graph: the latency, what contention cost, and
 * how each link and accelerator spent the time. */
#pragma once

#include "study/analysis/replayed.h"
#include "study/report/formats/record.h"

/* The table that opens a report: a figure and a remark on it a row. It starts with the latency. */
struct grid summary_start(const struct page *page, const struct replayed *replayed);
void summary_add_contention(struct grid *summary, const struct replayed *replayed);

/* The busiest links, then the accelerators. */
void report_usage(const struct page *page, const struct replayed *replayed);

void record_latency(struct record root, const struct replayed *replayed);
void record_usage(struct record root, const struct replayed *replayed);
