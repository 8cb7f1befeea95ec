/* All that a report says of why a latency is what it is. */
#pragma once

#include "sim/engine/energy.h"
#include "study/analysis/critical_path.h"
#include "study/analysis/doubling.h"

/* Runs take memory, so beyond this many they are not kept just to find the critical path. */
enum { MOST_EXPLAINED_RUNS = 1000000 };

struct explanation {
    double latency_s;
    bool has_path;
    struct critical_path path;
    doubling_list doublings;
    struct energy energy;
};

/* May leave `replayed` with its runs kept, for a trace or a page to use. */
const struct explanation *explanation_of(struct replayed *replayed, int worker_count, struct arena *arena,
                                         struct error *error);
