/* A monitor lets a caller follow the progress of long work, such as a search, and stop it early. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The parts of a line such as "Sweeping: 3 of 9 points". */
struct progress {
    const char *activity, *unit;
    int64_t done, total;
    const char *detail; /* or NULL */
};

/* A zeroed monitor reports nothing and never stops the work. */
struct monitor {
    /* Once this is set, the work ends with what it has. Worker processes see it only in shared memory. */
    const volatile sig_atomic_t *stop;
    void (*report)(void *context, const struct progress *progress);
    void *context;
};

static inline bool monitor_has_stopped(const struct monitor *monitor)
{
    return monitor->stop && *monitor->stop;
}
