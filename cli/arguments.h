/* Turns a command line into a request, and checks it against what its command takes. */
#pragma once

#include "study/request.h"

/* A row of a command's list: one key of the request, or with `groups` all the keys of those groups that the
 * list does not name itself. The list ends with an empty row. */
struct option_use {
    const char *key;
    unsigned groups;
    bool is_required;
    bool repeats;      /* although the key's field holds one value */
    bool takes_input;  /* as "-", for standard input, it goes with the key that otherwise excludes it */
    bool stands_alone; /* it does not need the key that it needs elsewhere */
    const char *summary, *value_name; /* in place of the key's own */
};

/* What a command takes. */
struct syntax {
    const char *name;
    const struct option_use *uses;
    const char *operand; /* its name in the usage line, or NULL for none */
    bool operand_is_optional;
    bool operand_repeats;
};

/* A key as one command takes it. */
struct command_option {
    const struct request_key *key;
    struct option_use use; /* with what the key's row says filled in */
};

typedef LIST(struct command_option) option_list;

/* In the order of the command's help. */
option_list syntax_options(const struct syntax *syntax, struct arena *arena);

/* "marsim replay -p PLATFORM [OPTIONS] TASKS" */
const char *syntax_usage(const struct syntax *syntax, struct arena *arena);

/* `words[0]` is the command's name. With --help among them, nothing is required. */
bool arguments_parse(const struct syntax *syntax, int word_count, char *const *words, struct request *request,
                     struct arena *arena, struct error *error);
