/* The section `built` of a platform file, which says which of its accelerators exist and with which designs.
 */
#pragma once

#include "sim/platform/platform.h"

/* Returns the part of `whole` that the section lists, or NULL on an error. */
struct platform *built_read(const struct setting *section, const struct platform *whole, struct arena *arena,
                            struct error *error);

/* Gives a platform's settings the section for these designs, which are by accelerator. */
void built_write(struct setting *root, const struct platform *platform, const int *designs,
                 struct arena *arena);
