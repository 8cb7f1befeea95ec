/* Runs a sweep, with its progress_line shown. */
#pragma once

#include "cli/sweep_request.h"
#include "study/report/views/sweep_file.h"

/* Does the shard's points that are still to do, and adds each to `file` as it ends. Ctrl-C leaves the rest
 * undone, and is no failure. */
bool sweep_run(struct sweep_request *request, const struct sweep_file *file, struct arena *arena,
               struct error *error);
