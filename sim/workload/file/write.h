/* Writes a workload as a file of our own format, whatever format it was read from. */
#pragma once

#include "sim/workload/workload.h"

/* Returns the file's text, with the batch and data type. Fails if no file would read back as this
 * workload. */
const char *workload_text(const struct workload *workload, struct arena *arena, struct error *error);
