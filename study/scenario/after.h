/* The key `after`: which jobs need the results of others, and which run needs which. */
#pragma once

#include "study/scenario/scenario.h"

/* Fills in each job's `after` from its group in `entries`. Refuses unknown names and cycles. */
bool after_read(struct scenario *scenario, const struct setting *entries, struct arena *arena,
                struct error *error);

/* Returns the last run of `source` that a run of `job` needs, among the first `source_runs`. */
int after_needed_run(const struct job *job, int run, const struct job *source, int source_runs);
