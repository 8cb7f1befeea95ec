/* An explanation, as rows of a report's summary and as keys of its JSON. A NULL one adds nothing. */
#pragma once

#include "study/analysis/explanation.h"
#include "study/report/formats/record.h"

void summary_add_explanation(struct grid *summary, const struct explanation *explanation);
void record_explanation(struct record root, const struct explanation *explanation);
void record_critical_path(struct record entry, const struct critical_path *path);
