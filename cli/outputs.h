/* The files that a command line will write. */
#pragma once

#include "study/request.h"

/* Checks, ahead of long work, that each can be written, and is neither another of them nor an input. The
 * inputs are the files that the request names, and `more_inputs`. */
bool outputs_check(const struct request *request, name_list more_inputs, struct arena *arena,
                   struct error *error);
