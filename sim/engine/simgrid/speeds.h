/* Changes the bandwidths of SimGrid's links as the program's slowdowns say. */
#pragma once

#include <simgrid/forward.h>

#include "sim/engine/program.h"

struct speeds;

/* Returns NULL if no link changes its speed. SimGrid must count sizes in whole bytes. */
struct speeds *speeds_start(const struct program *program, sg_host_t host, struct arena *arena);

/* An actor must call this just before it starts a flow. */
void speeds_before_flow(struct speeds *speeds, const struct route *route);
