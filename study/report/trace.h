/* A replay in Chrome's trace event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "study/analysis/replayed.h"

/* Replaces the file whole or not at all. The runs must have been kept. */
bool trace_write(const struct replayed *replayed, const char *path, struct error *error);
