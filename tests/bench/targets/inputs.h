/* The inputs of `make bench` that are not shipped. */
#pragma once

#include "sim/base/arena.h"

enum {
    RING_RANKS = 256,
    RING_MESSAGES = RING_RANKS * 2 * (RING_RANKS - 1), /* of one all-reduce */
    LONG_TRACE_LAYERS = 50,
    SHORT_TRACE_LAYERS = 5,
};

/* Into the current folder. */
bool write_inputs(struct error *error);
