/* What a command costs. */
#pragma once

#include "sim/base/arena.h"

/* Each is the median of the runs. */
struct cost {
    double wall_s;
    double processor_s; /* user and system, with all the processes that it waited for */
    double peak_bytes;  /* resident, of the largest of those processes */
    const char *output; /* of the last run */
};

/* Runs `program` with `arguments`, which are split at spaces. Its output goes to the file `output_path`.
 * A run that does not exit with 0 is an error. */
bool measure(const char *program, const char *arguments, const char *output_path, int repeats,
             struct cost *cost, struct arena *arena, struct error *error);
