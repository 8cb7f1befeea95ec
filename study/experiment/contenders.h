/* The part of an experiment file that says who competes. */
#pragma once

#include "study/experiment/experiment.h"

struct contender_lists {
    const struct setting *references, *methods; /* lists of groups, or NULL */
    struct contender usual; /* what the top of the file states, for the methods to inherit */
};

/* The keys that the top of the file shares with each contender, beside those of KEYS_METHOD. They fill a
 * struct contender. */
extern const struct key effort_keys[];

bool contenders_read(const struct setting *root, const struct contender_lists *lists,
                     struct experiment *experiment, struct arena *arena, struct error *error);

/* Fails unless the contender gives the figure in every way in which it is timed. Its method must exist. */
bool contender_check_timing(const struct experiment *experiment, const struct contender *contender,
                            struct error *error);
