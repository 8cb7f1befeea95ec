/* Narrows the thousands of ways to run a unit to a shortlist. Its best few dozen are the solver's options. */
#pragma once

#include "mapping/search/best/options/outline.h"
#include "mapping/search/best/options/packing.h"
#include "mapping/search/best/options/pools.h"

struct shortlister;

/* It borrows `search` and `rules`. */
struct shortlister *shortlister_create(const struct search *search, const struct set_rules *rules,
                                       struct solver *solver);

/* Returns the best outline of the network on the sets within `pool`. */
struct outline shortlister_outline(struct shortlister *shortlister, int_list pool,
                                   const struct pricing *pricing);

/* As pack_choice writes it. */
struct packed_choice {
    const uint8_t *bytes;
    int size;
    bool is_option;
};

struct shortlist {
    const struct unit_options *options;
    LIST(struct packed_choice) ranked; /* all that were estimated, the most promising first */
};

/* Returns the unit's shortlist for the sets within `pool`, or for what the unit is pinned to. */
const struct shortlist *shortlist_of(struct shortlister *shortlister, int unit, int_list pool,
                                     const struct pricing *pricing);

/* Stores a shortlist that another process computed. Its options are rebuilt when it is first asked for. */
void shortlister_adopt(struct shortlister *shortlister, int unit, int_list pool,
                       const struct pricing *pricing, const struct shortlist *shortlist);

/* Returns a guess: a rough time for the unit at its best in the pool, far cheaper than a shortlist. */
double shortlister_guess_s(struct shortlister *shortlister, int unit, int_list pool,
                           const struct pricing *pricing);

/* Whether the choice keeps the unit's pins, and uses no feature that the search goes without. This guards
 * changes to a mapping. Shortlists follow the same rules as they are built, so a new rule goes in both
 * places. */
bool choice_is_allowed(const struct search *search, int unit, const struct choice *choice);
