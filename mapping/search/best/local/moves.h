/* The random changes that the local search makes to a selection: small moves, and larger perturbations. */
#pragma once

#include "mapping/search/best/subproblem.h"

/* Changes the selection at or around `unit`, keeping all pins. It may change nothing. */
void apply_random_move(struct solution *solution, int unit, struct arena *scratch);

/* Changes that a series of moves seldom reaches, since every mapping on the way is slower. */
enum perturbation {
    PERTURB_ALL,     /* all units take the same new choice */
    PERTURB_SOME,    /* two units or more do */
    PERTURB_ONE,     /* one does */
    PERTURB_RELABEL, /* accelerators trade places, from some unit on */
    PERTURBATION_COUNT
};

/* Changes the selection, keeping all pins. It may change nothing. */
void apply_random_perturbation(struct solution *solution, enum perturbation perturbation,
                               struct arena *scratch);
