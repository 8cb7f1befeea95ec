/* Measures how fast the links carry a regular pattern of traffic, without a replay. The patterns are shifts:
 * each of a run of accelerators sends to the one that stands a fixed distance away in a list. */
#pragma once

#include "sim/platform/routing/load.h"

struct shift {
    int_list order;   /* the list of accelerators */
    int first, count; /* the senders are the `count` positions from `first` on */
    int distance;     /* from a sender's position to its receiver's */
    bool wraps; /* the list is a ring, and `distance` is positive; otherwise a shift stops at its ends */
};

/* Returns the seconds a byte when every sender sends `bytes` at once, divided evenly among the shifts. The
 * more bytes, the less the routes' latency counts. `load` must be empty, and is left so. */
double probe_s_per_byte(struct load *load, const struct shift *shifts, int shift_count, int64_t bytes);
