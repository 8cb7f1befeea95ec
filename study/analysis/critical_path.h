/* What sets a latency. */
#pragma once

#include "study/analysis/replayed.h"

/* The chain of runs that ends last, each let go by the one before. The four times add up to the latency. */
struct critical_path {
    int_list runs; /* in order of time */
    double compute_s;
    double transfer_s;   /* what its transfers and collectives would take alone */
    double contention_s; /* what they took beyond that */
    double delay_s;      /* offsets and pauses */
};

/* The timeline must have kept its runs. */
struct critical_path critical_path_of(const struct replayed *replayed, struct arena *arena);

/* The same for a replay whose runs may not have been kept. It is left with them, unless it has twins: then
 * the times cost far less, and the path has no runs. */
bool critical_times_of(struct replayed *replayed, struct critical_path *path, struct arena *arena,
                       struct error *error);
