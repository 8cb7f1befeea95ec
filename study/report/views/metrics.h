/* The figures of a result, as a part of any report. */
#pragma once

#include "study/report/report.h"

/* Adds every figure under its key. A table for people gets a column for each figure that has a remark in
 * metric_fields, if some row knows it. */
void record_metrics(struct record *record, const struct metrics *metrics);

/* The same for a result that stands alone, whose JSON has the steady throughput only where it was
 * measured. */
void record_result_metrics(struct record *record, const struct metrics *metrics);

/* Adds a column for people with this one figure. */
struct entry *record_metric_column(struct record *row, const char *key, const struct metrics *metrics);

/* The share of the latency that would go if every flow had its route to itself. */
double contention_share(const struct metrics *metrics);
