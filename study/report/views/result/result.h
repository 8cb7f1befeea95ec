/* The report of one result: of a mapping, a scenario or a task graph. The text fits one screen. */
#pragma once

#include "study/analysis/critical_path.h"
#include "study/report/report.h"

void view_result(struct report *report, const struct request *request, const struct result *result);

/* What an interrupted search knows of its best mapping, without a further replay. */
void view_search_alone(struct report *report, const struct request *request,
                       const struct search_result *search);

/* The part of a scenario's report that says how each job fared, and who slowed it. */
void view_jobs(struct report *report, const struct result *result);

/* "resnet34 on f1", or the name of the scenario, the trace or the task graph. */
const char *result_name(const struct result *result, struct arena *arena);

/* The design that the accelerator has, or NULL if it is not built or none was chosen. */
const char *result_design_name(const struct result *result, int accelerator);

/* The times of a critical path. */
void record_critical_path(struct record *record, const char *key, const struct critical_path *path);

/* Tables that only a page has room for: every layer with its time, the stages of a pipeline, and the mappings
 * of a scenario's jobs. `path` is the critical path of `timeline`, a replay that kept its runs. */
void view_details(struct report *report, const struct result *result, const struct timeline *timeline,
                  const struct critical_path *path);
