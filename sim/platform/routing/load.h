/* A quick estimate of how long flows take when they all start together. */
#pragma once

#include "sim/platform/routing/route.h"

struct load;

struct load *load_create(const struct platform *platform, struct arena *arena);

/* A flow from a node to itself is ignored. */
void load_add(struct load *load, int from, int to, int64_t bytes);

/* How long the busiest channel of this flow would be busy, if it were added. */
double load_busiest_with_s(const struct load *load, int from, int to, int64_t bytes);

/* The longest, over the flows added, of a flow's latency plus the time that the busiest channel of its route
 * needs for all its bytes. Forgets the flows, at a cost that does not grow with the platform. */
double load_drain_s(struct load *load);
