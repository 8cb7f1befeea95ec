/* Reads JSON into a tree of settings, so that the readers of libconfig files can read and check it too. */
#pragma once

#include "sim/io/file.h"
#include "sim/io/setting.h"

/* `text` holds one object. Every setting gets `place`, whose line is 0 if the text is a whole file.
 * Keys keep their order, and null is refused. It checks and removes `"format": 1`. */
struct setting *setting_read_json(struct file_text text, struct place place, struct arena *arena,
                                  struct error *error);

/* The same for JSON that a program made, and that has no lines to speak of. A setting's place is then its
 * path from `name`, as in "<platform>.links[0].bandwidth". */
struct setting *setting_read_document(const char *json, const char *name, struct arena *arena,
                                      struct error *error);

/* Reads the file as JSON if it starts with a bracket, which no libconfig file does, and else as libconfig. */
struct setting *setting_read_file_or_json(const char *path, struct arena *arena, struct error *error);
