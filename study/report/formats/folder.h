/* A folder of results. */
#pragma once

#include "sim/base/arena.h"

/* Makes it, with its parents, and checks that files can be written in it. */
bool folder_create(const char *path, struct arena *arena, struct error *error);

/* Replaces the file whole or not at all. */
bool folder_write(const char *folder, const char *name, const char *text, struct arena *arena,
                  struct error *error);

/* A short file name for any text: its ASCII letters and digits in lower case, with "-" for what is between.
 */
const char *folder_safe_name(const char *text, struct arena *arena);
