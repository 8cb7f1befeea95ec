/* Hands the flows that contend in an event loop to SimGrid. */
#pragma once

#include "sim/engine/event_loop.h"
#include "sim/engine/simgrid/update.h"

/* Runs the rest of an event loop in which flows contend, with those flows on SimGrid. A process can call it
 * only once, and must be a worker: it gives up if the next way to update would cost much less. */
bool event_loop_finish_on_simgrid(struct event_loop *loop, enum update update, struct timeline *timeline,
                                  struct error *error);
