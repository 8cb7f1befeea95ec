/* A workload as a file of our own format, whatever it was read from. */
#pragma once

#include "sim/workload/workload.h"

/* With its batch and data type. NULL, with the error, if no file would read back as the same workload. */
const char *workload_text(const struct workload *workload, struct arena *arena, struct error *error);
