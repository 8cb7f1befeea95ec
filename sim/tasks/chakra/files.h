/* Finds the files that make up a trace, one for each rank. */
#pragma once

#include "sim/base/list.h"

/* Rank r is in the file PREFIX.rSUFFIX. If `suffix` is NULL, the trace is the single file `prefix`. */
struct rank_files {
    const char *prefix, *suffix;
    int count;
};

/* `path` is any rank's file, or the prefix. Fails if a rank below the highest has no file. */
bool rank_files_find(const char *path, struct rank_files *files, struct arena *arena, struct error *error);

const char *rank_file(const struct rank_files *files, int rank, struct arena *arena);
