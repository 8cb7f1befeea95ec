/* The shortcut for symmetry: of each class of twins only one is replayed. See docs/shortcuts.md. */
#pragma once

#include "sim/engine/program.h"

struct twins {
    const struct program *whole;
    struct program quotient; /* on the same platform, with the first accelerator and channel of each class */
    const int *accelerator_leaders, *channel_leaders; /* for each, the first of its class */
};

/* NULL where the shortcut is turned off, would not be exact, or does not pay. */
struct twins *twins_find(const struct program *program, struct arena *arena);

/* Turns the timeline of the quotient into that of the whole program. */
void twins_spread(const struct twins *twins, struct timeline *timeline, struct arena *arena);
