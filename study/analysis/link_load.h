/* How loaded each link was in a replay. */
#pragma once

#include "study/result.h"

struct link_loads {
    /* By link: its mean speed over the latency, which is 1 unless a scenario slows it. */
    const double *speeds;
    /* By channel: the bytes that it carried, over those that it could have carried in the whole latency. */
    const double *loads;
};

struct link_loads link_loads_of(const struct result *result, struct arena *arena);
