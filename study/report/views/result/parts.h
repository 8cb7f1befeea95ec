/* The parts of a result's report, in the order in which it shows them. Private to this folder. */
#pragma once

#include "study/report/views/result/result.h"

enum { NAME_WIDTH = 24 };

/* The table that opens a report. Each row is a figure with a remark on it. */
void view_summary(struct report *report, const struct request *request, const struct result *result);

/* The search's figures, and the parallel configurations that it replayed. */
void view_search(struct report *report, const struct request *request, const struct search_result *search);

/* The machine that was chosen, what it was compared with, and where the jobs run. */
void view_allocation(struct report *report, const struct result *result);

/* A mapping in a few lines, however many layers it has: its sets, and how its layers are cut. */
void view_mapping(struct report *report, const struct mapping *mapping);

/* The designs of some accelerators, and the first and last of some layers, as a cell of a table. */
const char *designs_text(const struct mapping *mapping, int_list accelerators, struct arena *arena);
const char *layer_span_text(const struct workload *workload, int_list layers, struct arena *arena);

/* How each link and accelerator spent the time. */
void view_usage(struct report *report, const struct result *result);

/* When the ranks and the tasks of a graph ended. */
void view_tasks(struct report *report, const struct result *result);
