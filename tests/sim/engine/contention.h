/* Folded collectives against the same by steps, on seeded random cases in which traffic meets. */
#pragma once

#include "sim/engine/replay.h"

/* The first two are relative errors: the folded time divided by the time by steps, less one. */
struct folding_errors {
    double total;      /* of the latency */
    double transfer;   /* of the time that one transfer takes beside the collectives */
    double contention; /* by steps: the latency over that with every flow alone, less one */
};

bool contention_compare(int seed, struct folding_errors *errors, struct arena *arena, struct error *error);
