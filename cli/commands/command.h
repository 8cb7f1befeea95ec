/* The commands. A new one is a file that defines its struct command, and a row in `commands`. */
#pragma once

#include "cli/arguments.h"
#include "cli/inputs.h"
#include "study/report/formats/page.h"

#define MARSIM_VERSION "0.1.0"

/* All that a command works with. Its inputs have been read, and its outputs checked. */
struct call {
    struct arguments arguments;
    struct inputs inputs;
    const struct page *page;
    struct arena *arena;
};

struct command {
    struct syntax syntax;
    const char *summary;
    const char *const *description; /* lines; ends with NULL */
    const char *const *examples;    /* likewise; run in order in an empty folder, they all work */
    bool (*run)(const struct call *call, struct error *error);
    bool reads_own_inputs; /* then the call has none, and its outputs are still to be checked */
};

extern const struct command describe_command, simulate_command, replay_command, search_command, sweep_command,
    merge_command, reproduce_command, validate_command, calibrate_command, list_command, help_command;

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

const struct command *command_find(const char *name, struct arena *arena, struct error *error);

/* Runs a command line, given without the program's name. */
bool command_dispatch(int word_count, char *const *words, const struct page *page, struct error *error);

/* What `marsim list` takes as its operand. */
name_list list_kinds(struct arena *arena);

void help_print_command(const struct page *page, const struct command *command);
