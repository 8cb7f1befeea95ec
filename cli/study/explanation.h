/* All that a report says of why a latency is what it is. */
#pragma once

#include "cli/study/doubling.h"
#include "sim/engine/energy.h"

/* Runs take memory, so beyond this many they are not kept just to find the critical path. */
enum { MOST_EXPLAINED_RUNS = 1000000 };

struct explanation {
    double latency_s;
    bool has_path;
    struct critical_path path;
    doubling_list doublings;
    struct energy energy;
};

/* Leaves `replayed` with its runs kept, unless there are too many. */
bool explanation_of(struct replayed *replayed, int worker_count, struct explanation *explanation,
                    struct arena *arena, struct error *error);
