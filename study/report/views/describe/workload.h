/* What was read of a workload: its totals, and every layer with the dimensions that a mapping can cut. */
#pragma once

#include "sim/workload/workload.h"
#include "study/report/report.h"

void view_workload(struct report *report, const struct workload *workload);

/* Adds only the name, the data type and the batch. */
void record_workload_heading(struct record *record, const struct workload *workload);
