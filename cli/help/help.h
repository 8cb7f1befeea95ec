/* What --help shares with the man page, bash's completion and Python's functions. All are made from the
 * tables of commands and keys, so they cannot drift. */
#pragma once

#include "cli/command.h"

/* Each ends with NULL. */
extern const char *const program_description[];
extern const char *const program_examples[];
extern const char *const exit_code_meanings[]; /* from 0 up */

/* "-p, --platform PLATFORM" */
const char *help_option_term(const struct command_option *option, struct arena *arena);

/* With its default, and whether it repeats. */
const char *help_option_summary(const struct command_option *option, struct arena *arena);

/* Each adds to the report. */
void help_lines(struct report *report, const char *const *lines);
void help_for_program(struct report *report);
void help_for_command(struct report *report, const struct command *command);
void help_man_page(struct report *report);
void help_completion(struct report *report);
void help_python(struct report *report);
