/* Reads a group of settings into a struct, from a table that declares each key once. The table gives
 * types, defaults and the suggestion for a misspelling.
 *
 *     static const struct key link_keys[] = {
 *         {"bandwidth", KEY_RATE, offsetof(struct link, bytes_per_s), .required = true},
 *         {"latency", KEY_TIME, offsetof(struct link, latency_s), .fallback = "0s"},
 *         {0},
 *     };
 */
#pragma once

#include <stddef.h>

#include "sim/io/names.h"
#include "sim/io/setting.h"

typedef LIST(int64_t) integer_list;

/* Each comment gives the C type of the field that such a key fills. */
enum key_type {
    KEY_TEXT,       /* const char *, not empty */
    KEY_BOOL,       /* bool */
    KEY_COUNT,      /* int64_t, 1 or more */
    KEY_WHOLE,      /* int64_t, 0 or more */
    KEY_NUMBER,     /* double, finite and not negative */
    KEY_SIZE,       /* int64_t, bytes */
    KEY_RATE,       /* double, bytes a second */
    KEY_TIME,       /* double, seconds */
    KEY_FREQUENCY,  /* double, hertz */
    KEY_FLOPS,      /* double, operations a second */
    KEY_POWER,      /* double, watts */
    KEY_AREA,       /* double, square millimetres */
    KEY_ENERGY,     /* double, joules */
    KEY_BIT_ENERGY, /* double, joules a bit */
    KEY_CHOICE,     /* an enum: the index in `choices` */
    KEY_NAMES,      /* name_list, from one string or a list of them, with ranges expanded */
    KEY_INTEGERS,   /* integer_list, from one integer or a list of them, of any sign */
    KEY_GROUP,      /* const struct setting *: a group */
    KEY_GROUPS,     /* const struct setting *: a list of groups (one group alone is made a list) */
    KEY_ANY,        /* const struct setting *, unchecked */
};

struct key {
    const char *name; /* NULL ends the table */
    enum key_type type;
    size_t offset;
    bool required;
    const char *fallback;       /* the default, as text; without one, an absent key leaves its field alone */
    const char *const *choices; /* ends with NULL */
};

/* A table of keys, and the struct that it fills. */
struct key_target {
    const struct key *keys;
    void *fields;
};

/* Read a group. A key that no table has is an error, and is reported ahead of a missing one. */
bool keys_read(const struct setting *group, const struct key *keys, void *fields, struct arena *arena,
               struct error *error);
bool keys_read_several(const struct setting *group, const struct key_target *targets, int target_count,
                       struct arena *arena, struct error *error);

/* Reads one key and ignores the others. Use it for a key that says which table of keys applies. */
bool keys_read_one(const struct setting *group, const struct key *key, void *fields, struct arena *arena,
                   struct error *error);
