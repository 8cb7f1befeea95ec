/* A part of a platform is the same machine with only some of its accelerators. The places of the others
 * become switches, and every route stays as it was. */
#pragma once

#include "sim/platform/platform.h"

struct platform_part {
    struct platform *platform;
    const int *whole_nodes; /* by its node: the number in the whole platform */
    const int *own_nodes;   /* the reverse */
};

/* `designs` is by accelerator of `whole`. It is UNBUILT for one that is left out, and NONE for one that keeps
 * its choice. At least one must be built. The part borrows `whole`. */
struct platform_part platform_part_create(const struct platform *whole, const int *designs,
                                          struct arena *arena);
