/* The sweep that a request states, and the request and problem of each of its points. */
#pragma once

#include "study/sweep/front.h"

/* The platforms, the workload and a held mapping are read once, so a file that is edited while the sweep runs
 * does not change it. Only a scenario, pins and a starting mapping are read at each point. */
struct sweep_setup {
    struct request request;
    LIST(struct problem) problems; /* by platform, after problem_read_files */
    struct sweep sweep;            /* laid out, with no point done */
    struct sweep_shard shard;
    struct front_choice front;
    name_list files; /* the paths of all that was read */
    name_list notes; /* of the problems that were tried */
};

/* Tries every value of every axis on every platform, so that a mistake shows before any work. A mapping need
 * suit only one of them: elsewhere, that it does not is the point's answer. */
bool sweep_set_up(const struct request *request, struct sweep_setup *setup, struct arena *arena,
                  struct error *error);

/* Gives the sweep's request with the point's values, and its problem after problem_build. */
bool sweep_build_point(const struct sweep_setup *setup, int point, struct request *request,
                       struct problem *problem, struct arena *arena, struct error *error);
