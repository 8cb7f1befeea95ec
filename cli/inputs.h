/* The files that a command line names. */
#pragma once

#include "cli/arguments.h"
#include "study/scenario/scenario.h"

/* Each is NULL where its option was not given. */
struct inputs {
    const struct platform *platform;
    const struct setting *platform_settings; /* before --set */
    const struct workload *workload;
    const struct mapping *mapping; /* also NULL with several -m, or -m -: the command reads those */
    struct scenario *scenario;
};

/* Reads -p, -w, -m and -s, as the other options change them, and then calls outputs_check. */
bool inputs_read(const struct arguments *arguments, struct inputs *inputs, struct arena *arena,
                 struct error *error);
