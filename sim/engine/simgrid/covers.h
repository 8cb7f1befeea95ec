/* Takes links that cannot be a bottleneck out of SimGrid's solver. A channel is covered while all its flows
 * go on to one channel that is no wider, or all come from one. SimGrid then gives it an infinite bandwidth,
 * and skips it. */
#pragma once

#include "sim/engine/simgrid/network.h"

struct covers;

struct covers *covers_create(const struct network *network);

/* `change` is 1 as a flow starts and -1 as it ends. */
void covers_note_flow(struct covers *covers, const struct route *route, int change);

/* Tells SimGrid what has changed. An actor must call it before time passes. */
void covers_apply(struct covers *covers);
