/* Reads a platform file of any format. The format is recognised by content and translated into the settings
 * of our own, whose reader does all further checks. A new format is one file and one row in readers.c. */
#pragma once

#include "sim/io/setting.h"

struct platform_options {
    /* The chip for a format that names none. It is a design in `design_folder`, or the path of a chip's
     * file. */
    const char *gpu;
    /* This folder holds NAME.cfg for each shipped design. NULL means "designs" beside the platform's file. */
    const char *design_folder;
    /* The stack to use in place of the platform's own: a name in `stack_folder`, or the path of a file. */
    const char *stack;
    const char *stack_folder; /* NULL means "stacks" beside the platform's file */
};

/* Returns a tree for platform_from_settings, with the designs and the stack that it names copied into it. A
 * file that no format recognises is taken for our own. `options` may be NULL. */
struct setting *platform_translate(const char *path, const struct platform_options *options,
                                   struct arena *arena, struct error *error);

/* The same for settings of our own format that came from no file. Returns NULL if `root` is. */
struct setting *platform_complete(struct setting *root, const struct platform_options *options,
                                  struct arena *arena, struct error *error);
