/* What simulate and search do with -s. */
#pragma once

#include "cli/commands/command.h"
#include "cli/report/simulation.h"

/* Simulates the call's scenario and prints the result. `finding` is NULL unless one of its jobs was searched
 * for. */
bool scenario_run(const struct call *call, const struct finding *finding, struct error *error);
