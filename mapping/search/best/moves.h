/* Small random changes to a candidate, for the local search. */
#pragma once

#include "mapping/search/best/options.h"

/* A candidate, with what it was chosen from. */
struct draft {
    struct candidate candidate;
    const struct shortlist **shortlists; /* by unit */
};

/* Changes the draft's candidate at or around `unit`, keeping all pins. It may change nothing. */
void apply_random_move(struct search *search, const struct draft *draft, int unit, struct arena *scratch);

/* Changes that moves seldom add up to, since every step of the way is slower. */
enum leap {
    LEAP_ALL,     /* every unit takes one fresh choice */
    LEAP_SOME,    /* two units or more do */
    LEAP_ONE,     /* one does */
    LEAP_RELABEL, /* accelerators trade places, from some unit on */
    LEAP_COUNT
};

/* Changes the draft's candidate, keeping all pins. It may change nothing. */
void apply_random_leap(struct search *search, const struct draft *draft, enum leap leap,
                       struct arena *scratch);
