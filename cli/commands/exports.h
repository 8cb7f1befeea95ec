/* The files that any replay can leave beside its report. */
#pragma once

#include "cli/commands/command.h"
#include "cli/study/explain.h"

/* Serves --trace and --html. If either is given and the runs were not kept, it replays once more for them. */
bool exports_write(const struct call *call, const struct replayed *replayed, struct error *error);
