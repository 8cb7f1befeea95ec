/* Speeds up a replay by symmetry. Of each class of tasks that must behave alike, only one is replayed. */
#pragma once

#include "sim/engine/program.h"

struct symmetry {
    const struct program *whole;
    struct program reduced; /* uses only the first accelerator and channel of each class */
    const int *accelerator_representatives, *channel_representatives; /* the first of each class */
    const int *task_classes; /* by task of the whole program: the reduced task that stands for it */
};

/* Returns NULL where the reduction is turned off, would not be exact, or would not save time. */
struct symmetry *symmetry_find(const struct program *program, struct arena *arena);

/* Counts the runs that symmetry_expand will list, if runs are kept. */
int64_t symmetry_kept_run_count(const struct symmetry *symmetry);

/* Turns the timeline of the reduced program into that of the whole program. */
void symmetry_expand(const struct symmetry *symmetry, struct timeline *timeline, struct arena *arena);
