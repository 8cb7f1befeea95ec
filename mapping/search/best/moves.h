/* Small random changes to a candidate, for the local search. */
#pragma once

#include "mapping/search/best/options.h"

/* A candidate, with what it was chosen from. */
struct solution {
    struct selection selection;
    const struct shortlist **shortlists; /* by unit */
};

/* Changes the draft's candidate at or around `unit`, keeping all pins. It may change nothing. */
void apply_random_move(struct search *search, const struct solution *solution, int unit,
                       struct arena *scratch);

/* Changes that moves seldom add up to, since every step of the way is slower. */
enum perturbation {
    PERTURB_ALL,     /* every unit takes one fresh choice */
    PERTURB_SOME,    /* two units or more do */
    PERTURB_ONE,     /* one does */
    PERTURB_RELABEL, /* accelerators trade places, from some unit on */
    PERTURBATION_COUNT
};

/* Changes the draft's candidate, keeping all pins. It may change nothing. */
void apply_random_perturbation(struct search *search, const struct solution *solution,
                               enum perturbation perturbation, struct arena *scratch);
