/* Starts SimGrid in this process, with the program's platform. It can be done only once. */
#pragma once

#include <simgrid/forward.h>

#include "sim/engine/program.h"

/* Returns the hosts by node, or NULL. Node 0 has one, as has every node that computes or ends a route. */
sg_host_t *simgrid_setup(const struct program *program, struct arena *arena, struct error *error);
