/* Finds a file or a node by the name that a user wrote. */
#pragma once

#include "sim/platform/platform.h"

/* The file that a shipped name stands for. `kind` is "platform", "workload" or "experiment". */
typedef const char *name_resolver(const char *kind, const char *name, struct arena *arena,
                                  struct error *error);

/* A file beside the one at `place` comes before a shipped one; `*name` then becomes its path. `resolve` is
 * NULL for a kind of which none are shipped. */
const char *locate_file(name_resolver *resolve, const char *kind, const char **name, struct place place,
                        struct arena *arena, struct error *error);

bool locate_node(const struct platform *platform, const char *name, struct place place, int *node,
                 struct error *error);
