/* The result of replaying a task graph. `trace` is NULL unless the graph comes from one. For a trace, and for
 * the JSON, the timeline must have kept its runs. */
#pragma once

#include "sim/tasks/chakra/trace.h"
#include "study/report/views/explanation.h"
#include "study/report/views/timeline.h"

void report_replay(const struct page *page, const struct replayed *replayed, const struct trace *trace,
                   const struct explanation *explanation);
void record_replay(struct record root, const struct replayed *replayed, const struct trace *trace,
                   const struct explanation *explanation);
