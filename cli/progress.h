/* One line on standard error that is rewritten as long work goes on. It shows only on a terminal. */
#pragma once

#include "sim/base/error.h"

struct progress_line {
    bool is_on;
    double shown_at_s; /* on the monotonic clock; 0 until something is shown */
};

struct progress_line progress_start(void);

/* Cheap enough to call at every step: most calls draw nothing. */
void progress_show(struct progress_line *progress_line, const char *format, ...) PRINTF_LIKE(2, 3);

/* Wipes the line. */
void progress_end(const struct progress_line *progress_line);
