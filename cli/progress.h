/* One line on standard error that is rewritten as long work goes on. It shows only on a terminal. A helper of
 * libmarsim sends its progress to the library instead. */
#pragma once

#include "cli/command.h"

/* Times are on the monotonic clock. */
struct progress_line {
    bool is_for_library;
    double started_at_s;
    double shown_at_s; /* 0 until something is shown */
};

/* A monitor that reports to `line`. `stop` may be NULL. */
struct monitor progress_start(const struct call *call, struct progress_line *line,
                              const volatile sig_atomic_t *stop);

/* Wipes the line. */
void progress_end(const struct progress_line *line);
