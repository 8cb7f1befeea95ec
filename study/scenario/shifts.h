/* The other start times with which a scenario is replayed, to rule out lucky timing. */
#pragma once

#include "study/scenario/merged_graph.h"

/* Returns by job and flow how much later it starts in this trial. Trial 0 shifts nothing. */
const double *shifts_of_trial(const struct lowered_jobs *lowered, int trial, struct arena *arena);
