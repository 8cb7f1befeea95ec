/* Reads and writes the key `parallel`, the short form of a mapping file: see mapping/parallel/parallel.h. */
#pragma once

#include "mapping/parallel/parallel.h"

/* Expands the `parallel` of `root`. `bare` has no sets yet, and the run settings that the other keys gave. */
struct mapping *parallel_read(const struct setting *root, const struct mapping *bare, struct arena *arena,
                              struct error *error);

/* Always writes data, tensor, pipeline and micro_batch, and other keys only if they are not the default. */
void parallel_write(struct setting *root, const struct parallel *parallel, struct arena *arena);
