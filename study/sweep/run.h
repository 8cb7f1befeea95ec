/* Runs the points of a sweep. */
#pragma once

#include "study/sweep/file.h"
#include "study/sweep/setup.h"

/* Solves the shard's points that are still to do, and adds each to `file` as it ends. If the request's
 * monitor stops it, the rest stay undone, and that is no failure. */
bool sweep_run(struct sweep_setup *setup, const struct sweep_file *file, struct arena *arena,
               struct error *error);
