/* Sends flows over SimGrid's network, at a cost that does not grow with the number under way. */
#pragma once

#include "sim/engine/simgrid/setup.h"
#include "sim/engine/simgrid/speeds.h"

struct inbox;

struct network {
    const struct program *program;
    struct arena *arena;
    double units_per_byte;
    struct hosts hosts;
    struct speeds *speeds; /* NULL if links keep their speeds */
    struct inbox *inboxes; /* by host */
    int direct_flows;      /* counts the flows under way that use no inbox */
};

/* Starts SimGrid, which a process can do only once. */
bool network_start(struct network *network, const struct program *program, enum update update,
                   struct arena *arena, struct error *error);

/* Must be called by an actor. It returns in the same round of SimGrid's scheduler as the last byte
 * arrives. */
void network_send(struct network *network, const struct route *route, double bytes);
