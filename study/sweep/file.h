/* A sweep's results file: JSON lines, a header and then the points as they were finished. */
#pragma once

#include <stdio.h>

#include "study/sweep/sweep.h"

struct sweep_file {
    const char *path;
    FILE *stream; /* NULL: there is no file, and appending does nothing */
};

/* Starts the file, or takes into `sweep` the points that it holds. One that is not this shard's of this
 * sweep, or that another process has open, is refused and left as it is. Close it even if this fails. */
bool sweep_file_open(struct sweep_file *file, const char *path, struct sweep *sweep, struct sweep_shard shard,
                     struct arena *arena, struct error *error);
bool sweep_file_append(const struct sweep_file *file, const char *line, struct error *error);
void sweep_file_close(struct sweep_file *file);

/* The sweep whose shards these are. Every shard must be there, once, and finished. */
bool sweep_files_merge(name_list paths, struct sweep *sweep, struct arena *arena, struct error *error);
