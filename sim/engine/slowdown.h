/* Slowdowns change the speed of links and accelerators during a replay. Lists of them are in order of
 * time. */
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

/* Returns how long work of `time_s` at full speed takes on the accelerator, if it starts at `start_s`. */
double slowed_compute_s(slowdown_list slowdowns, int accelerator, double start_s, double time_s);

/* Returns how long the bytes take alone on the route, if they start at `start_s`. */
double slowed_flow_s(slowdown_list slowdowns, const struct platform *platform, const struct route *route,
                     double start_s, int64_t bytes);
