/* Keeps a late difference from splitting the symmetry classes for a whole replay. The late tasks are those
 * that wait for all instances of a repeated task, as the gradient reduction does. Until just before the first
 * of them, the replay goes by the classes of the early tasks alone, which may be far fewer. It then pauses,
 * and the rest is replayed as a graph of its own. */
#pragma once

#include "sim/engine/reduce/symmetry.h"

struct split {
    const struct program *whole;
    struct program early;      /* the tasks that are not late */
    struct symmetry *symmetry; /* of `early`. Its reduced program is the one to replay first, and pauses */
};

/* Returns NULL where the early tasks have too little symmetry of their own for a split to pay. */
struct split *split_find(const struct program *program, struct arena *arena);

/* Makes the program of the runs that the paused replay left. That timeline must have been expanded. */
const struct program *split_rest(const struct split *split, const struct timeline *paused,
                                 struct arena *arena);

/* Adds what happened before the pause to the timeline of the rest. */
void split_join(const struct split *split, const struct timeline *paused, struct timeline *rest,
                struct arena *arena);
