/* What sweep shares with merge. */
#pragma once

#include "cli/commands/command.h"
#include "study/report/views/sweep.h"

/* Reads --json, --csv, --plot and --target, and calls outputs_check. */
bool sweep_outputs_read(const struct call *call, name_list inputs, struct sweep_outputs *outputs,
                        struct error *error);
