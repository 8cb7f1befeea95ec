/* A command line, checked against what its command takes. */
#pragma once

#include "cli/options.h"
#include "sim/io/names.h"

struct option_use {
    enum option_id option;
    bool required;
    bool repeats;
    enum option_id replaced_by; /* with that option, this one is neither needed nor taken */
};

/* The uses that go together, for a command's list. */
#define PLATFORM_OPTIONS           \
    {OPTION_SET, .repeats = true}, \
    {                              \
        OPTION_GPU                 \
    }
#define WORKLOAD_OPTIONS                                                                                    \
    {OPTION_BATCH}, {OPTION_DTYPE}, {OPTION_UNTIL}, {OPTION_SEQUENCE}, {OPTION_DECODE}, {OPTION_ATTENTION}, \
        {OPTION_DIM, .repeats = true},                                                                      \
    {                                                                                                       \
        OPTION_PROFILE_BATCH                                                                                \
    }

/* What a command takes. */
struct syntax {
    const char *name;
    const struct option_use *options; /* ends with OPTION_LAST */
    const char *operand;              /* its name in the usage line, or NULL for none */
    bool operand_is_optional;
    bool operand_repeats;
};

struct arguments {
    name_list values[OPTION_COUNT]; /* as typed, in order; "" for each use of a switch */
    int64_t numbers[OPTION_COUNT];  /* the number, or the index of the choice */
    const char *operand;            /* the last of the operands */
    name_list operands;
};

/* `words[0]` is the command's name. With --help among them, nothing is required. */
bool arguments_parse(const struct syntax *syntax, int word_count, char *const *words,
                     struct arguments *arguments, struct arena *arena, struct error *error);

bool argument_given(const struct arguments *arguments, enum option_id option);
const char *argument_text(const struct arguments *arguments, enum option_id option); /* or NULL */
int64_t argument_number(const struct arguments *arguments, enum option_id option, int64_t fallback);

/* "marsim replay -p PLATFORM [OPTIONS] TASKS" */
const char *syntax_usage(const struct syntax *syntax, struct arena *arena);
