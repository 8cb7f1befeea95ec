/* A sweep's fingerprint, by which a results file is known to belong to it. */
#pragma once

#include "study/sweep/setup.h"

/* A hash of all that decides the figures. `sample` is one point's problem, read in full. */
const char *sweep_fingerprint(const struct sweep_setup *setup, const struct problem *sample,
                              struct arena *arena);
