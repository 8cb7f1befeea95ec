/* What --help shares with the man page and with bash's completion. */
#pragma once

#include "cli/commands/command.h"

/* Each ends with NULL. */
extern const char *const program_description[];
extern const char *const program_examples[];
extern const char *const exit_code_meanings[]; /* from 0 up */

/* With its default, and whether it repeats. */
const char *help_option_summary(const struct option_use *use, struct arena *arena);

void help_print_lines(const struct page *page, const char *const *lines);
void help_print_man(const struct page *page);
void help_print_completion(const struct page *page);
