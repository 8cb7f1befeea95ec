/* Reads a platform from a file of any format, with no options. It is inline, since the benchmarks and the
 * fuzzer do not link this folder. */
#pragma once

#include "sim/platform/platform.h"
#include "sim/platform/readers/readers.h"

static inline struct platform *platform_read(const char *path, name_list overrides, struct arena *arena,
                                             struct error *error)
{
    const struct setting *root = platform_translate(path, NULL, arena, error);
    return root ? platform_from_settings(root, overrides, arena, error) : NULL;
}
