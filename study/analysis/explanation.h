/* Why a latency is what it is: its critical path, which links are worth making faster, and its energy. */
#pragma once

#include "sim/engine/energy.h"
#include "study/analysis/critical_path.h"
#include "study/analysis/doubling.h"
#include "study/analysis/missing_shapes.h"

/* Runs take memory, so beyond this many they are not kept just to find the critical path. */
enum { MOST_EXPLAINED_RUNS = 1000000 };

struct explanation {
    bool has_path;
    struct critical_path path; /* its times, without its runs */
    doubling_list doublings;
    struct energy energy;
    struct missing_shapes missing_shapes; /* of a result with one mapping */
    name_list notes;
};

/* Fills in the result's explanation. That of a brief request has nothing that needs a further replay. */
bool result_explain(const struct request *request, struct result *result, struct arena *arena,
                    struct error *error);
