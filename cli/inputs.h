/* The files that a command line names. */
#pragma once

#include "cli/arguments.h"
#include "cli/study/scenario.h"

/* Each is NULL where its option was not given. */
struct inputs {
    const struct platform *platform;
    const struct setting *platform_settings; /* before --set */
    const struct workload *workload;
    const struct mapping *mapping;
    struct scenario *scenario; /* also NULL with several -m, or -m -: the command reads those */
};

/* Reads -p, -w, -m and -s, as the other options change them. Then, so that no long work is wasted,
 * it checks that each file to be written can be, and is none of those read. */
bool inputs_read(const struct arguments *arguments, struct inputs *inputs, struct arena *arena,
                 struct error *error);

/* The tree of a platform file of any format. */
const struct setting *inputs_platform_settings(const struct arguments *arguments, const char *path,
                                               struct arena *arena, struct error *error);

/* That last check alone, against the files at `paths`. */
bool outputs_check(const struct arguments *arguments, name_list paths, struct arena *arena,
                   struct error *error);
