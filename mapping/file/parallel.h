/* The key `parallel` of a mapping file. */
#pragma once

#include "mapping/parallel/parallel.h"

/* Expands the `parallel` of `root`. `bare` has no sets yet, and the run_settings that the other keys gave. */
struct mapping *parallel_read(const struct setting *root, const struct mapping *bare, struct arena *arena,
                              struct error *error);

/* Leaves out what has its default, but for the three kinds of rank and the micro-batch. */
void parallel_write(struct setting *root, const struct parallel *parallel, struct arena *arena);
