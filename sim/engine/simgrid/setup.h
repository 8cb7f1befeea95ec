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

/* SimGrid counts a byte as `units_per_byte`. */
bool simgrid_setup(const struct program *program, double units_per_byte, struct hosts *hosts,
                   struct arena *arena, struct error *error);

enum { MOST_ACTORS = 150000 };

/* Running up to a date leaves idle actors be. Running to the end would unwind each one's stack. */
#define END_OF_TIME_S 1e300

/* The actor finds `data` with sg_actor_self_get_data. */
void simgrid_start_actor(sg_host_t host, void (*code)(int, char **), void *data);

/* For when SimGrid has run: fails if more actors were needed than it may have, or if jobs are left. */
bool simgrid_check_end(bool has_overflowed, int activities_under_way, struct error *error);
