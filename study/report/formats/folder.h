/* Writes texts to files, and makes folders of results. */
#pragma once

#include "sim/base/arena.h"

/* Makes it, with its parents, and checks that files can be written in it. */
bool folder_create(const char *path, struct arena *arena, struct error *error);

/* These replace the file whole or not at all. */
bool text_write(const char *path, const char *text, struct error *error);
bool folder_write(const char *folder, const char *name, const char *text, struct arena *arena,
                  struct error *error);

/* A short file name for any text: its ASCII letters and digits in lower case, with "-" for what is
 * between. */
const char *folder_safe_name(const char *text, struct arena *arena);
