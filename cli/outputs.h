/* The files that a command line will write. */
#pragma once

#include "cli/arguments.h"

/* So that no long work is wasted or lost, checks that each can be written, and is neither another of them nor
 * an input: a file that the command line names, or one of `more_inputs`. */
bool outputs_check(const struct arguments *arguments, name_list more_inputs, struct arena *arena,
                   struct error *error);
