/* Routes: the fewest hops, then the widest bottleneck, then a fixed rule. The host forwards only where no
 * other route exists. Routes are found when first asked for, so a large platform pays only for those in use.
 */
#pragma once

#include "sim/platform/platform.h"

struct route {
    int hop_count;
    const int *channels; /* hop_count of them */
    const int *nodes;    /* hop_count + 1, from the source to the destination */
    double latency_s;    /* summed */
    double bytes_per_s;  /* of the narrowest link; infinite from a node to itself */
};

/* Between accelerators and the host there always is one. It lives as long as the platform. */
const struct route *platform_route(const struct platform *platform, int from, int to);
