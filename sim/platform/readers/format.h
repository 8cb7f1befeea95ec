/* The interface of a format of platform files, and helpers to build its tree. Only the readers use it. */
#pragma once

#include "sim/io/file.h"
#include "sim/platform/readers/chip.h"

struct platform_source {
    const char *path;
    const char *text;        /* the whole file, decoded */
    const struct chip *chip; /* the chip that the `gpu` option names, or NULL */
    struct arena *arena;
    struct error *error;
};

struct platform_format {
    bool (*recognise)(const char *text, struct arena *scratch);
    struct setting *(*translate)(const struct platform_source *source);
    bool takes_gpu;
};

extern const struct platform_format astra_format, nvidia_format;

/* Returns a root that holds the chip's design and `count` accelerators of it, numbered from `prefix`. */
struct setting *machine_start(const struct platform_source *source, const struct chip *chip,
                              const char *prefix, int64_t count);

/* Adds a group at the end of the root's list `section`, and makes that list if it is absent. */
struct setting *machine_add_entry(struct setting *root, const char *section, struct arena *arena);
