/* The result of a scenario: each job beside the others and alone, and who slowed it where. */
#pragma once

#include "study/report/views/simulation.h"
#include "study/scenario/scenario.h"

/* `finding` is NULL unless one job's mapping was searched for. */
void report_scenario(const struct page *page, const struct scenario_result *result,
                     const struct explanation *explanation, const struct finding *finding);
void record_scenario(struct record root, const struct scenario_result *result,
                     const struct explanation *explanation, const struct finding *finding);
