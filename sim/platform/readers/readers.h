/* The formats of platform files. Each is recognised by its content and translated into the tree of our own
 * format, whose reader does all further checks. A new format is one file and one row in readers.c. */
#pragma once

#include "sim/io/setting.h"

struct platform_options {
    /* The chip of a format that names none: a design in `design_folder`, or the path of a design's file. */
    const char *gpu;
    /* Holds NAME.cfg for each shipped design. NULL stands for "designs" beside the platform's file. */
    const char *design_folder;
};

/* Gives a tree for platform_from_settings that stands alone: the shipped designs that it names are copied
 * into it. A file that no format recognises is taken for our own. `options` may be NULL. */
struct setting *platform_translate(const char *path, const struct platform_options *options,
                                   struct arena *arena, struct error *error);
