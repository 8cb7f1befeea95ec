/* A route has the fewest hops, then the widest bottleneck, and further ties follow a fixed rule. The host
 * forwards only where no other route exists, and so does a memory's controller for other nodes than its
 * memory. Routes are found on demand, so unused ones cost nothing. */
#pragma once

#include "sim/platform/platform.h"

struct route {
    int hop_count;
    const int *channels; /* hop_count of them */
    const int *nodes;    /* hop_count + 1, from the source to the destination */
    double latency_s;    /* the sum over its links */
    /* The rate of a flow that is alone: the lower of its narrowest link's and the next field. It is infinite
     * from a node to itself. */
    double bytes_per_s;
    double window_bytes_per_s; /* the smallest window of its links in each round trip; infinite if none has
                                  one */
};

typedef LIST(const struct route *) route_list;

/* Between accelerators and the host there always is a route. It lives as long as the platform. */
const struct route *platform_route(const struct platform *platform, int from, int to);

/* Returns the route of a multicast: each channel of the routes to the receivers, once. It has the longest
 * latency and the lowest rates among those routes, and no nodes. It too lives as long as the platform. */
const struct route *platform_multicast_route(const struct platform *platform, int from, int_list receivers);
