/* marsim simulate with several -m, which it compares, or with -m -, which answers line by line. */
#pragma once

#include "cli/command.h"

bool simulate_many(struct call *call, name_list mappings, struct error *error);
