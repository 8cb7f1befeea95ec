/* Links and accelerators that change speed during a replay. */
#pragma once

#include "sim/platform/routing/route.h"

/* From `at_s` on, a link or an accelerator works at `factor` times its own speed. */
struct slowdown {
    double at_s;
    int link, accelerator; /* one of them is NONE */
    double factor;
};

typedef LIST(struct slowdown) slowdown_list;

bool slows_links(slowdown_list slowdowns);

/* These two take the list in order of time. */

/* How long work of `time_s` at full speed takes on the accelerator, from `start_s`. */
double slowed_compute_s(slowdown_list slowdowns, int accelerator, double start_s, double time_s);

/* How long the bytes take with the route to themselves, from `start_s`. */
double slowed_flow_s(slowdown_list slowdowns, const struct platform *platform, const struct route *route,
                     double start_s, int64_t bytes);
