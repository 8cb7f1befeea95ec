/* The platforms, workloads and experiments that come with the program. */
#pragma once

#include "sim/io/names.h"

/* Where they lie: $MARSIM_DATA_DIR if it is set, or else ../share/marsim from the program's folder if that
 * exists, or else the folder that the build named. */
const char *shipped_folder(struct arena *arena);

/* The paths of those of one kind, in order. */
name_list shipped_files(const char *kind, struct arena *arena);

/* The file that `name` stands for: itself if there is such a file, or else the shipped one of that name.
 * `kind` is "platform", "design", "workload", "experiment" or "table of runs". */
const char *shipped_resolve(const char *kind, const char *name, struct arena *arena, struct error *error);

/* For platform_options. */
const char *shipped_design_folder(struct arena *arena);

/* The first clause of the file's opening comment, without what stands in brackets. */
const char *shipped_summary(const char *path, struct arena *arena, struct error *error);
