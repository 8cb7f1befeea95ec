/* Finds files by the names that users write: paths, or the names of the platforms, workloads and so on that
 * come with the program. */
#pragma once

#include "sim/io/names.h"

enum shipped_kind {
    SHIPPED_NONE, /* a kind of file of which none come with the program, such as a mapping */
    SHIPPED_PLATFORMS,
    SHIPPED_DESIGNS,
    SHIPPED_STACKS,
    SHIPPED_WORKLOADS,
    SHIPPED_EXPERIMENTS,
    SHIPPED_RUNS,
    SHIPPED_KIND_COUNT,
};

struct shipped_shelf {
    const char *name; /* the operand of `list`, and its key in JSON */
    const char *noun, *heading;
    const char *folder; /* within the data folder */
};

extern const struct shipped_shelf shipped_shelves[SHIPPED_KIND_COUNT];

/* The data folder: $MARSIM_DATA_DIR if it is set, or else ../share/marsim from the program's folder if that
 * exists, or else the folder that the build named. */
const char *shipped_root(struct arena *arena);
const char *shipped_folder(enum shipped_kind kind, struct arena *arena);

/* The paths of the shipped files of one kind, in order. */
name_list shipped_files(enum shipped_kind kind, struct arena *arena);

/* `name` as seen from the working folder. A name that was written in a file, at `place`, means a file beside
 * that one if there is such a file. */
const char *name_from_here(const char *name, struct place place, struct arena *arena);

/* The path that `name` stands for: a file of that name, or else the shipped one. `place` is where a file
 * mentions it, and is empty for a name from the command line. */
const char *locate_file(enum shipped_kind kind, const char *name, struct place place, struct arena *arena,
                        struct error *error);

/* The first clause of the file's opening comment, without what stands in brackets. */
const char *shipped_summary(const char *path, struct arena *arena, struct error *error);
