/* A folder of shipped files, such as designs or stacks. Each is NAME.cfg, and users write only the name. */
#pragma once

#include "sim/io/names.h"

name_list folder_names(const char *folder, struct arena *arena);
const char *folder_path(const char *folder, const char *name, struct arena *arena);

/* Returns the path of the folder's file with this name, in any case, or else `own_path` if that is a path or
 * a file. Otherwise it fails at `place`, and calls the folder's files by `noun`. */
const char *folder_find(const char *folder, const char *noun, const char *name, const char *own_path,
                        struct place place, struct arena *arena, struct error *error);
