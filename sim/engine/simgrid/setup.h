/* Starts SimGrid with the program's links and routes. A process can do so only once. */
#pragma once

#include <simgrid/forward.h>

#include "sim/engine/simgrid/update.h"

/* SimGrid's hosts are not the platform's nodes. Each ordered pair of them only names one route, so their
 * number is about the square root of the number of routes. */
struct hosts {
    sg_host_t *items;
    int count;
    route_list routes; /* the distinct routes that carry bytes */
    struct table route_indices;
};

struct host_pair {
    int from, to;
};

/* Returns the pair of hosts that names one of those routes. */
struct host_pair hosts_of_route(const struct hosts *hosts, const struct route *route);

/* SimGrid counts a byte as `units_per_byte`. */
bool simgrid_setup(const struct program *program, enum update update, double units_per_byte,
                   struct hosts *hosts, struct arena *arena, struct error *error);

/* Returns the link that stands for a channel, which some route must use. */
sg_link_t simgrid_link(int channel, struct arena *arena);

enum { MOST_ACTORS = 150000 };

/* SimGrid is run up to this time, and not to its end, at which it would unwind every idle actor's stack. */
#define END_OF_TIME_S 1e300

/* The actor finds `data` with sg_actor_self_get_data. */
void simgrid_start_actor(sg_host_t host, void (*code)(int, char **), void *data);

/* Call it after SimGrid has run. It fails if too many actors were needed, or if activities are left. */
bool simgrid_check_end(const struct program *program, bool has_overflowed, int activities_under_way,
                       struct error *error);
