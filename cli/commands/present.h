/* How simulate, search and replay end: they explain a replay, print it, and write --trace and --html.
 * The figures are printed even if the explanation or a file fails. */
#pragma once

#include "cli/commands/command.h"
#include "study/report/views/replay.h"
#include "study/report/views/simulation.h"

/* `finding` is NULL unless a mapping was searched for. */
bool present_simulation(const struct call *call, const struct evaluation *simulation,
                        const struct finding *finding, struct error *error);

/* Simulates the call's scenario first. */
bool present_scenario(const struct call *call, const struct finding *finding, struct error *error);

/* `trace` is NULL for a JSON graph. */
bool present_replay(const struct call *call, const struct replayed *replayed, const struct trace *trace,
                    struct error *error);
