/* Which files make up a trace. */
#pragma once

#include "sim/base/list.h"

/* Rank r is in the file PREFIX.rSUFFIX. Without a suffix, the prefix is the one file that there is. */
struct rank_files {
    const char *prefix, *suffix;
    int count;
};

/* `path` is any rank's file, or the prefix. Fails if a rank below the highest has no file. */
bool rank_files_find(const char *path, struct rank_files *files, struct arena *arena, struct error *error);

const char *rank_file(const struct rank_files *files, int rank, struct arena *arena);
