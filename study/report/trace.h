/* A replay in Chrome's trace event format, which Perfetto and chrome://tracing open. */
#pragma once

#include "study/result.h"

/* Replaces the file whole or not at all. */
bool trace_write(const struct result *result, const char *path, struct error *error);
