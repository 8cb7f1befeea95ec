/* simulate with several -m, or with -m - for mappings on standard input. */
#pragma once

#include "cli/commands/command.h"

bool simulate_many(const struct call *call, struct error *error);
