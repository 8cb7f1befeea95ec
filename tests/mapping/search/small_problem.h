/* Seeded problems that exhaustive search can finish: 3 or 4 layers with MACs on 2 to 4 accelerators. Those of
 * odd seeds have branches. The benchmark of the search shares them with the tests, so they do not use
 * Check. */
#pragma once

#include "mapping/search/search.h"

struct small_problem {
    const char *platform, *workload; /* the text of their files */
    const char *summary;
    bool is_large; /* exhaustive search finishes soon only without shared shards */
};

struct small_problem small_problem_draw(uint64_t seed, struct arena *arena);
