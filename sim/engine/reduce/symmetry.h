/* The shortcut for symmetry: of each class of twins only one is replayed. See docs/shortcuts.md. */
#pragma once

#include "sim/engine/program.h"

struct symmetry {
    const struct program *whole;
    struct program reduced; /* on the same platform, with the first accelerator and channel of each class */
    const int *accelerator_representatives, *channel_representatives; /* for each, the first of its class */
};

/* NULL where the shortcut is turned off, would not be exact, or does not pay. */
struct symmetry *symmetry_find(const struct program *program, struct arena *arena);

/* Turns the timeline of the quotient into that of the whole program. */
void symmetry_expand(const struct symmetry *symmetry, struct timeline *timeline, struct arena *arena);
