/* Small random changes to a candidate, for the local search. */
#pragma once

#include "mapping/search/menus.h"

/* A candidate, with what it was chosen from. */
struct draft {
    struct candidate candidate;
    const struct shortlist **shortlists; /* by unit */
};

/* Changes the draft's candidate at or around `unit`, keeping all pins. It may change nothing. */
void apply_random_move(struct search *search, const struct draft *draft, int unit, struct arena *scratch);

/* Improves each draft by replay, the fastest first, until the budget is spent or none improves. */
bool polish(struct search *search, const struct draft *drafts, int count, struct error *error);
