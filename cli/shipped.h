/* The platforms and workloads that come with the program. They lie under MARSIM_DATA_DIR: the environment
 * variable if it is set, or else the folder that the build named. */
#pragma once

#include "sim/base/arena.h"

/* The file that `name` stands for: itself if there is such a file, or else the shipped one of that name.
 * `kind` is "platform" or "workload". */
const char *shipped_resolve(const char *kind, const char *name, struct arena *arena, struct error *error);
