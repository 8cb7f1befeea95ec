/* Starts SimGrid in this process, with the program's platform. It can be done only once. */
#pragma once

#include <simgrid/forward.h>

#include "sim/engine/program.h"

/* SimGrid's hosts stand for no node. They serve to name routes, one for each ordered pair of them, so their
 * number is about the square root of that of the routes. */
struct hosts {
    sg_host_t *items;
    int count;
};

struct host_pair {
    int from, to;
};

/* The two that name the route with this index in the program. */
static inline struct host_pair hosts_of_route(const struct hosts *hosts, int route)
{
    const int from = route % hosts->count;
    return (struct host_pair){from, (from + 1 + route / hosts->count) % hosts->count};
}

bool simgrid_setup(const struct program *program, struct hosts *hosts, struct arena *arena,
                   struct error *error);
