/* The Chakra traces of `make bench`. */
#pragma once

#include "sim/base/arena.h"

enum {
    RING_RANKS = 256,
    RING_MESSAGES = RING_RANKS * 2 * (RING_RANKS - 1), /* of one all-reduce */
    LONG_TRACE_LAYERS = 50,
    SHORT_TRACE_LAYERS = 5,
    LEAST_MESSAGE_BYTES = 1 << 18, /* where sizes are random */
    MOST_MESSAGE_BYTES = 4 << 20,
};

/* Into the current folder. */
bool write_traces(struct arena *arena, struct error *error);
