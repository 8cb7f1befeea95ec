/* The part of an experiment file that says who competes, and what was published of them. */
#pragma once

#include "study/experiment/experiment.h"

struct rivalry {
    const struct setting *references, *methods, *published; /* lists of groups, or NULL */
    struct contender usual;                                 /* the effort that the top of the file states */
};

/* Fills a struct contender. */
extern const struct key effort_keys[];

/* Adds the contenders and the published figures to an experiment that has its measure. */
bool contenders_read(const struct setting *root, const struct rivalry *rivalry, struct experiment *experiment,
                     struct arena *arena, struct error *error);
