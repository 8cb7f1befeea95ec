/* What sweep shares with merge. */
#pragma once

#include "cli/command.h"
#include "study/sweep/front.h"

/* Writes --csv and --plot, and fills the call's report even if one of them fails. */
bool report_sweep(const struct call *call, const struct sweep *sweep, struct front_choice front,
                  struct error *error);
