/* The space of the exhaustive search: for each unit, every even sharding on every ordered choice of
 * accelerators. */
#pragma once

#include "mapping/search/cuts.h"

enum { MOST_MEMBERS = 8 }; /* the method's row admits no larger platform */

struct option {
    int sharding; /* an index into its unit's shardings */
    int_list accelerators;
};

struct unit_space {
    sharding_list shardings;
    LIST(struct option) options;
};

struct space {
    const struct unit_space *units;
    const int64_t *sizes_from; /* by unit, and one more: the ways to place it and all later units */
};

/* Fails with an ERROR_INPUT that states the size of the space, if that is over the budget. */
bool space_create(const struct search *search, struct space *space, struct error *error);
