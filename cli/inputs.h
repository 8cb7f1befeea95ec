/* The files that a command line names. */
#pragma once

#include "cli/arguments.h"
#include "cli/study/scenario.h"

/* Each is NULL where its option was not given. */
struct inputs {
    const struct platform *platform;
    const struct workload *workload;
    const struct mapping *mapping;
    struct scenario *scenario; /* also NULL with several -m, or -m -: the command reads those */
};

/* Reads -p, -w, -m and -s, as --set, --batch and --dtype change them. Then, so that no long work is wasted,
 * it checks that each file to be written can be, and is none of those read. */
bool inputs_read(const struct arguments *arguments, struct inputs *inputs, struct arena *arena,
                 struct error *error);

/* That last check alone, against the files at `paths`. */
bool outputs_check(const struct arguments *arguments, name_list paths, struct arena *arena,
                   struct error *error);
