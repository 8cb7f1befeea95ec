/* What a user asks for. A command line, a case of an experiment, a job of a scenario and a point of a sweep
 * each fill a request, from the one table of keys in request_keys.c. The key profile_batch is the flag
 * --profile-batch on a command line, and `profile_batch = 8;` in a file. */
#pragma once

#include "mapping/search/search.h"
#include "sim/io/keys.h"
#include "sim/platform/readers/readers.h"
#include "sim/tasks/chakra/trace.h"
#include "study/shipped.h"

struct request_key;

/* A value as the user wrote it. */
struct request_value {
    const struct request_key *key;
    const char *text;   /* "" for a switch */
    struct place place; /* empty on a command line */
};

/* JSON that a caller of the library gives in place of a file. The key's value is then its name. */
struct document {
    const char *key, *name, *json;
};

typedef LIST(struct document) document_list;

/* Start from request_default. The field of a key that is not given is zero, unless the key has a fallback. */
struct request {
    LIST(struct request_value) values; /* all that were given, in order */
    name_list operands;                /* the words of a command line that are no options */
    document_list documents;

    /* The problem. */
    const char *platform, *workload, *mapping, *scenario;
    name_list overrides; /* each "TARGET.KEY=VALUE" */
    struct platform_options platform_options;
    struct workload_options workload_options;
    struct trace_options trace_options;
    struct conventions conventions;

    /* How to solve it. */
    struct search_options search; /* its `replay` and `monitor` serve every command */
    const char *pin, *start;
    int64_t offset_count;
    int64_t worker_count;
    bool is_brief; /* leaves out the figures that need a further replay */

    /* For one command each. */
    name_list routes, varied, fitted;
    const char *shard, *front, *rows, *hold_out, *data_folder;
    double target_s; /* NaN unless it is given */
    bool is_quick;

    /* What to write. */
    const char *output, *tasks_path, *trace_path, *html_path, *csv_path, *plot_path, *missing_shapes_path;
    const char *saved_platform;
    name_list ranks; /* those that a Chrome trace or a page shows */
    bool wants_json, wants_help, wants_man, wants_completion, wants_python;
};

/* Each with the type of the field that it fills. */
enum request_type {
    REQUEST_SWITCH, /* bool */
    REQUEST_NUMBER, /* int64_t, from `least` to `most` */
    REQUEST_TIME,   /* double, seconds */
    REQUEST_TEXT,   /* const char * */
    REQUEST_TEXTS,  /* name_list; the key may be given many times */
    REQUEST_ENUM,   /* an enum: `least` plus the index of the choice */
    REQUEST_LIMITS, /* struct limits; the key may be given many times */
    REQUEST_FLAGS,  /* an array of bool, by choice; the key may be given many times */
};

/* Keys that go together. A command or a file that takes a group takes all its keys, those added later too. */
enum request_group {
    KEYS_PLATFORM = 1 << 0, /* the platform, and what changes it */
    KEYS_WORKLOAD = 1 << 1, /* the workload, and what changes it */
    KEYS_MAPPING = 1 << 2,
    KEYS_TRACE = 1 << 3,  /* how a Chakra trace is read */
    KEYS_METHOD = 1 << 4, /* how a search works; in an experiment, a contender's keys */
    KEYS_GOAL = 1 << 5,   /* what a search must find; in an experiment, a case's keys */
    KEYS_REPLAY = 1 << 6,
    KEYS_MODEL = 1 << 7, /* the conventions under which mappings are timed */
};

enum file_use { FILE_UNUSED, FILE_READ, FILE_WRITTEN };

/* One of the values that a key allows. */
struct request_choice {
    const char *name, *summary;
};

struct request_key {
    const char *name;
    enum request_type type;
    size_t offset;          /* of its field in struct request */
    const char *value_name; /* as in "--seed N"; NULL for a switch */
    const char *summary;    /* for the help */
    /* The rest are optional. */
    enum request_group group;
    char letter;
    const char *fallback;                       /* the value where none is given */
    const char *needs;                          /* a key without which it would do nothing */
    const char *excluded_by;                    /* a key that takes its place */
    int64_t least, most;                        /* of a number; a `most` of 0 is no limit */
    struct request_choice (*choice)(int index); /* the default first; one past the last has no name */
    enum file_use file;
    enum shipped_kind shipped;
    bool takes_json;    /* a caller of the library may give a document in place of its file */
    bool keeps_figures; /* it changes no figure of a result */
};

extern const struct request_key request_keys[]; /* ends with a row that has no name */

/* The row with this name, which must exist. */
const struct request_key *request_key(const char *name);

static inline bool request_key_repeats(const struct request_key *key)
{
    return key->type == REQUEST_TEXTS || key->type == REQUEST_LIMITS || key->type == REQUEST_FLAGS;
}

/* The value that counts where none is given, if it can be written down; or NULL. */
const char *request_key_default(const struct request_key *key);

struct request request_default(struct arena *arena);

/* A request that can be changed without changing the original. */
struct request request_copy(const struct request *request, struct arena *arena);

/* Checks a value, and adds it to those that the key has. The field of a key that does not repeat takes the
 * last value. */
bool request_add(struct request *request, struct request_value value, struct arena *arena,
                 struct error *error);

/* Likewise, but for a key that does not repeat the value replaces any earlier ones. */
bool request_set(struct request *request, struct request_value value, struct arena *arena,
                 struct error *error);

/* Drops the values that the key was given. Its field stays as it is. */
void request_forget(struct request *request, const struct request_key *key);

/* The last value that the key was given, or NULL. */
const struct request_value *request_find(const struct request *request, const char *key);
name_list request_texts(const struct request *request, const char *key, struct arena *arena);

/* The JSON of the document with this name, or NULL. */
const char *request_document(const struct request *request, const char *name);

/* Reads the document with this name, or else the file, which is libconfig or JSON. */
struct setting *request_read_settings(const struct request *request, const char *name, struct arena *arena,
                                      struct error *error);

/* A file's group may hold the keys of `groups` beside its own. Give request_target to keys_read_several, so
 * that it knows them, and then call request_read for their values. */
struct key_target request_target(unsigned groups, struct arena *arena);
bool request_read(struct request *request, const struct setting *group, unsigned groups, struct arena *arena,
                  struct error *error);

/* The keys of `groups` that were given, as the words of a command line. */
name_list request_words(const struct request *request, unsigned groups, struct arena *arena);

/* As people type a key: "-p" or "--seed". The long form is "--platform". */
const char *request_flag(const struct request_key *key, struct arena *arena);
const char *request_long_flag(const struct request_key *key, struct arena *arena);

/* A message or a note, with each OPTION in it spelt as its flag. */
const char *request_spell(const char *text, struct arena *arena);
const char *request_spell_error(const struct error *error, struct arena *arena);
