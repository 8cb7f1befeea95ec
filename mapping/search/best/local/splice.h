/* Joins changes to different parts of a network. One replay shows when each layer ends, so it can test
 * several changes at once, and the good ones can be taken from a candidate that is slower as a whole. */
#pragma once

#include "mapping/search/method.h"

struct scored_selection {
    struct selection selection;
    struct score score;
};

/* Returns `base` with the stretches of units that any of the candidates ran faster than it did. Where those
 * overlap, the larger gain wins. */
struct selection splice_gains(const struct search *search, const struct scored_selection *base,
                              const struct scored_selection *candidates, int count);
