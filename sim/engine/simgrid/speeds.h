/* Changes the bandwidths of SimGrid's links as the program's slowdowns say. */
#pragma once

#include "sim/engine/simgrid/setup.h"

struct speeds;

/* Returns NULL if no link changes its speed. SimGrid must count sizes in whole bytes. */
struct speeds *speeds_start(const struct program *program, const struct hosts *hosts, struct arena *arena);

/* An actor must call this just before it starts a flow. */
void speeds_before_flow(struct speeds *speeds, const struct route *route);
