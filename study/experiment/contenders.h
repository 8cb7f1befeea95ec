/* The part of an experiment file that says who competes, and what was published of them. */
#pragma once

#include "study/experiment/experiment.h"

struct contender_lists {
    const struct setting *references, *methods, *published; /* lists of groups, or NULL */
    struct contender usual; /* what the top of the file states, for the methods to inherit */
};

/* The keys that the top of the file shares with each contender, beside those of KEYS_METHOD. They fill a
 * struct contender. */
extern const struct key effort_keys[];

/* Adds the contenders and the published figures to an experiment that has its measure. */
bool contenders_read(const struct setting *root, const struct contender_lists *lists,
                     struct experiment *experiment, struct arena *arena, struct error *error);
