/* What was read of a workload: its totals, and every layer with the dimensions that a mapping can cut. */
#pragma once

#include "sim/workload/workload.h"
#include "study/report/formats/record.h"

void report_workload(const struct page *page, const struct workload *workload);
void record_workload(struct record root, const struct workload *workload);

/* The name, type and batch alone. */
void record_workload_heading(struct record root, const struct workload *workload);
