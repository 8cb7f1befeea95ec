/* Seeded problems on real networks, each with rivals: the same search, given less. The default search should
 * be no worse than any of them. The benchmark shares these with the tests, so they do not use Check. */
#pragma once

#include "mapping/search/search.h"

enum rival {
    RIVAL_PINNED_DESIGNS,
    RIVAL_WITHOUT_FEEDBACK,
    RIVAL_WITHOUT_SS,
    RIVAL_WITHOUT_OVERLAP,
    RIVAL_WITHOUT_MICROBATCHES,
    RIVAL_FEWER_ACCELERATORS,
    RIVAL_LESS_MEMORY,
    RIVAL_SEPARATE_SAMPLES,
    RIVAL_COUNT,
};

extern const char *const rival_names[RIVAL_COUNT];

/* A latency is infinite where nothing fits, and NaN for a rival that does not apply. */
struct contest {
    double default_s;
    double rivals_s[RIVAL_COUNT];
    char summary[160];
};

/* Runs the default search and its rivals. `budget` is 0 for the default. With a `folder`, the platform is
 * saved there. */
bool contest_run(uint64_t seed, int64_t budget, const char *folder, struct contest *contest,
                 struct arena *arena, struct error *error);

/* Returns the rival with the least latency. */
enum rival contest_strongest(const struct contest *contest);

/* The default's latency over the strongest rival's; 1 if none of them fits. */
double contest_ratio(const struct contest *contest);
