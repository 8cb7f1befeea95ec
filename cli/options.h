/* Every option of the program, declared once. Parsing and help both follow this table. */
#pragma once

#include "sim/base/list.h"

enum option_id {
    OPTION_LAST, /* ends a list of options */
    OPTION_PLATFORM,
    OPTION_WORKLOAD,
    OPTION_MAPPING,
    OPTION_SCENARIO,
    OPTION_OFFSETS,
    OPTION_FOUND,
    OPTION_FOLDER,
    OPTION_CONVERTED,
    OPTION_FITTED,
    OPTION_FITTED_GPU,
    OPTION_ROWS,
    OPTION_HOLD_OUT,
    OPTION_TASKS,
    OPTION_TRACE,
    OPTION_HTML,
    OPTION_SET,
    OPTION_GPU,
    OPTION_ASTRA_SYSTEM,
    OPTION_ASTRA_GROUPS,
    OPTION_BATCH,
    OPTION_PROFILE_BATCH,
    OPTION_DIM,
    OPTION_SEQUENCE,
    OPTION_DECODE,
    OPTION_ATTENTION,
    OPTION_DTYPE,
    OPTION_UNTIL,
    OPTION_ROUTE,
    OPTION_METHOD,
    OPTION_SEED,
    OPTION_BUDGET,
    OPTION_TRAIN,
    OPTION_OBJECTIVE,
    OPTION_PIN,
    OPTION_STARTING,
    OPTION_WITHOUT,
    OPTION_VARY,
    OPTION_RESULTS,
    OPTION_SHARD,
    OPTION_TARGET,
    OPTION_CSV,
    OPTION_PLOT,
    OPTION_FIT,
    OPTION_QUICK,
    OPTION_JOBS,
    OPTION_DETAIL,
    OPTION_PLAIN,
    OPTION_JSON,
    OPTION_MAN,
    OPTION_COMPLETION,
    OPTION_HELP,
    OPTION_COUNT,
};

enum value_kind {
    VALUE_NONE, /* a switch */
    VALUE_TEXT,
    VALUE_INPUT,  /* a file to read */
    VALUE_OUTPUT, /* a file to write */
    VALUE_NUMBER, /* whole, from `least` to `most` */
    VALUE_CHOICE,
};

struct choice {
    const char *name, *summary;
};

typedef LIST(struct choice) choice_list;

struct option_row {
    const char *name; /* without its dashes */
    char letter;      /* or 0 */
    enum value_kind kind;
    const char *value_name;
    const char *summary;
    enum option_id needs; /* one without which it would do nothing */
    int64_t least, most;
    choice_list (*choices)(struct arena *arena); /* the default first */
    bool has_no_default;
};

extern const struct option_row option_rows[OPTION_COUNT];

/* As people type it: "-p" or "--seed". */
const char *option_flag(enum option_id option, struct arena *arena);

/* With its value: "-p PLATFORM". */
const char *option_usage(enum option_id option, struct arena *arena);
