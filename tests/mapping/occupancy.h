/* Measures memory from a replay alone, to hold the memory model against it. */
#pragma once

#include "mapping/evaluate.h"

/* Returns the most that the accelerator holds at any instant of the replay, which must have kept its runs.
 * Data takes room from the start of the task that brings or makes it to the end of the last that uses it. */
int64_t replayed_peak_bytes(const struct evaluation *evaluation, int accelerator);
