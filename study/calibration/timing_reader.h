/* What the readers of tables and of logs of collectives share. */
#pragma once

#include "study/calibration/collective_timings.h"

#define MOST_TIMED_BYTES (INT64_C(1) << 40)

struct timing_reader {
    const char *path, *wanted;
    collective_timing_list *timings;
    name_list *notes;
    struct arena *arena;
    struct error *error;
};

/* Returns the first kind of collective that `text` mentions, or NONE. */
int collective_kind_in(const char *text);

/* Says whether `text` mentions a test of nccl-tests that times none of our collectives. */
bool collective_is_other_test(const char *text);

/* Checks the timing, and adds it if it is on two GPUs or more. */
bool timing_add(const struct timing_reader *reader, const struct collective_timing *timing);

bool nccl_log_read(const struct timing_reader *reader, const char *text);
