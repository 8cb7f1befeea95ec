/* The page of a sweep: its report, its charts, and the figures and the mapping of each point that they show.
 */
#pragma once

#include "study/sweep/findings.h"

/* Replaces `path` whole or not at all. The page is under 5 MB, and says what it left out for that. */
bool sweep_page_write(const struct sweep *sweep, const struct sweep_findings *findings, name_list notes,
                      const char *path, struct arena *arena, struct error *error);
