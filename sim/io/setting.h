/* A libconfig file is read into a tree of settings. Readers see only this tree, so anything else that builds
 * one, such as another format or an override, gets the same checks and messages. */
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

/* Read a file or a text, and return its root group. They accept what libconfig alone refuses or misreads: a
 * byte-order mark, trailing commas, 64-bit integers, mixed arrays. They check and remove `format = 1;`. */
struct setting *setting_read_file(const char *path, struct arena *arena, struct error *error);
struct setting *setting_read_text(const char *text, const char *file_name, struct arena *arena,
                                  struct error *error);

/* Returns the child of `group` with that name, or NULL. */
struct setting *setting_find(const struct setting *group, const char *name);

/* Returns the place of the child with that name, or that of `group` if there is no such child. */
struct place setting_place(const struct setting *group, const char *name);

/* Returns the items of a list. Any other setting counts as a list of one, and NULL as an empty list. */
setting_list setting_items(struct setting *setting, struct arena *arena);

/* These functions add a setting. It takes its parent's place in the file, and in a group it replaces the
 * child of the same name. `parent` is NULL for a root, and `name` within a list. Strings are copied. */
struct setting *setting_add(struct setting *parent, const char *name, enum setting_type type,
                            struct arena *arena);
struct setting *setting_add_text(struct setting *parent, const char *name, const char *text,
                                 struct arena *arena);
struct setting *setting_add_integer(struct setting *parent, const char *name, int64_t integer,
                                    struct arena *arena);
struct setting *setting_add_bool(struct setting *parent, const char *name, bool truth, struct arena *arena);

/* Adds a value that the user typed: an integer, a real or a truth value if it looks like one, else text. */
struct setting *setting_add_typed(struct setting *parent, const char *name, const char *typed,
                                  struct place place, struct arena *arena);

/* Adds a deep copy of `original`, as setting_add would. The copy keeps the places of the original. */
struct setting *setting_add_copy(struct setting *parent, const char *name, const struct setting *original,
                                 struct arena *arena);

/* Returns the tree as the text of a libconfig file that starts with `format = 1;`. */
const char *setting_format(const struct setting *root, struct arena *arena);
