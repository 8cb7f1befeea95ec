/* The sweep that a command line states. */
#pragma once

#include "cli/arguments.h"
#include "study/sweep/problem.h"

struct sweep_request {
    struct sweep_problem problem;
    struct sweep sweep; /* laid out, with no point done */
    struct sweep_shard shard;
    name_list paths; /* of the files read */
};

/* Every value and method is tried, so that a mistake shows before any work. `version` is the program's, for
 * the fingerprint. */
bool sweep_request_read(const struct arguments *arguments, const char *version, struct sweep_request *request,
                        struct arena *arena, struct error *error);
