/* What sweep shares with merge. */
#pragma once

#include "cli/command.h"
#include "study/sweep/front.h"

#define SWEEP_PAGE_SUMMARY "also write a page with the charts and each point's mapping"

/* Writes --csv, --plot and --html, and fills the call's report even if one of them fails. */
bool report_sweep(const struct call *call, const struct sweep *sweep, struct front_choice front,
                  name_list input_notes, struct error *error);
