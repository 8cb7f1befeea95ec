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

/* The parts of that report which the HTML page has too: the figures of the replay, the times of a critical
 * path, and how each link and accelerator spent the time. */
void record_replay(struct record *data, const struct result *result);
void record_critical_path(struct record *record, const char *key, const struct critical_path *path);
void view_usage(struct report *report, const struct result *result);
