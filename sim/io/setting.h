/* The tree that a libconfig file becomes. Readers see only this tree, so anything that can build one
 * (another format, an override from the command line) gets their checks and messages for free. */
#pragma once

#include "sim/base/list.h"

enum setting_type {
    SETTING_GROUP, /* { named children } */
    SETTING_LIST,  /* ( ... ) and [ ... ] alike */
    SETTING_TEXT,
    SETTING_INTEGER,
    SETTING_REAL,
    SETTING_BOOL,
};

typedef LIST(struct setting *) setting_list;

struct setting {
    enum setting_type type;
    const char *name; /* NULL for the root and for the items of a list */
    struct place place;
    const char *text;
    int64_t integer;
    double real;
    bool truth;
    setting_list children; /* in the order written */
};

/* These two return the root group. They take what libconfig alone refuses or misreads: a byte-order mark,
 * trailing commas, integers past 32 bits, mixed arrays. They check and remove `format = 1;`. */
struct setting *setting_read_file(const char *path, struct arena *arena, struct error *error);
struct setting *setting_read_text(const char *text, const char *file_name, struct arena *arena,
                                  struct error *error);

/* The child of `group` with that name, or NULL. */
struct setting *setting_find(const struct setting *group, const char *name);

/* The place of that child, or of `group` where it has none. */
struct place setting_place(const struct setting *group, const char *name);

/* Returns the items of a list. Any other setting counts as a list of one, and NULL as an empty list. */
setting_list setting_items(struct setting *setting, struct arena *arena);

/* Building. A new setting takes its parent's place, and in a group replaces the child of the same name.
 * `parent` is NULL for a root, and `name` is NULL within a list. Strings are copied. */
struct setting *setting_add(struct setting *parent, const char *name, enum setting_type type,
                            struct arena *arena);
struct setting *setting_add_text(struct setting *parent, const char *name, const char *text,
                                 struct arena *arena);
struct setting *setting_add_integer(struct setting *parent, const char *name, int64_t integer,
                                    struct arena *arena);
struct setting *setting_add_bool(struct setting *parent, const char *name, bool truth, struct arena *arena);

/* A value as typed on a command line: an integer, a real or a truth value if it looks like one, else text. */
struct setting *setting_add_typed(struct setting *parent, const char *name, const char *typed,
                                  struct place place, struct arena *arena);

/* A deep copy that keeps its places, added as setting_add would. */
struct setting *setting_add_copy(struct setting *parent, const char *name, const struct setting *original,
                                 struct arena *arena);

/* The root as a libconfig file that starts with `format = 1;`. What fits on a line stays on one. */
const char *setting_format(const struct setting *root, struct arena *arena);
