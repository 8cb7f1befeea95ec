/* An outline is a rough mapping: a set for each unit, and no cuts. It is quick enough to compare hundreds of
 * mixes of designs, and it shows which sets are worth estimating. */
#pragma once

#include "mapping/search/best/options/guess.h"

struct outliner;

struct outliner *outliner_create(const struct search *search, struct guesser *guesser);

struct outline {
    double time_s;
    double input_s; /* the part of that in which the inputs come from the host */
};

/* Returns the best outline that uses these sets. */
struct outline outline_best(struct outliner *outliner, int_list sets, const struct pricing *pricing);

/* Returns a list for each kind of unit: the sets, ordered by the best outline in which such a unit takes
 * them. */
const int_list *outline_rank_sets(struct outliner *outliner, int_list sets, const struct pricing *pricing,
                                  struct arena *arena);
