/* The jobs of a scenario in brief, as a point of a sweep lists them. */
#pragma once

#include "study/report/report.h"
#include "study/summary.h"

/* Adds the list "jobs", unless the summary has none. */
void record_job_summaries(struct record *record, const struct summary *summary);
