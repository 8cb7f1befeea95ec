/* The critical path: the runs that set a latency. */
#pragma once

#include "study/result.h"

/* Each run could start only once the one before had ended. The four times add up to the latency. */
struct critical_path {
    int_list runs; /* in order of time */
    double compute_s;
    double transfer_s; /* what its transfers and collectives would take with every flow alone on its route */
    double contention_s; /* what they took beyond that */
    double delay_s;      /* offsets and pauses */
};

/* `timeline` is a replay of the result's graph that kept its runs. */
struct critical_path critical_path_of(const struct result *result, const struct timeline *timeline,
                                      struct arena *arena);
