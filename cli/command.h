/* The commands. Each reads a request, calls study/ and prints a report. A new one is a file in commands/ that
 * defines its struct command, and a row in `commands`. */
#pragma once

#include "cli/arguments.h"
#include "study/report/report.h"
#include "study/result.h"

/* All that a command works with. */
struct call {
    struct request request;
    struct report *report; /* empty at first */
    struct arena *arena;
    bool is_for_library; /* its report and its progress then go to libmarsim, and nothing is printed */
};

struct command {
    struct syntax syntax;
    const char *summary;
    const char *const *description; /* lines; ends with NULL */
    const char *const *examples;    /* likewise; run in order in an empty folder, they all work */
    bool (*run)(struct call *call, struct error *error);
};

extern const struct command describe_command, simulate_command, replay_command, search_command, sweep_command,
    merge_command, reproduce_command, validate_command, calibrate_command, list_command, help_command;

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

const struct command *command_find(const char *name, struct arena *arena, struct error *error);

/* Runs a command line, given without the program's name. */
bool command_dispatch(int word_count, char *const *words, struct arena *arena, struct error *error);

/* Runs a call whose request is filled in. */
bool command_run(const struct command *command, struct call *call, struct error *error);

/* The one operand, or NULL. */
const char *call_operand(const struct call *call);

/* Reads the files that the request names, and then checks its outputs. */
bool call_read_problem(const struct call *call, struct problem *problem, struct error *error);

/* Prints the report on standard output, as JSON if that was asked for. */
void call_print(const struct call *call);

/* Explains a result, prints it, and writes --trace and --html. The figures are printed even if the
 * explanation or a file fails. */
bool call_print_result(const struct call *call, struct result *result, struct error *error);
