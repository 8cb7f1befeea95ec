/* Estimates quickly how long flows take when they all start together, from the load on each channel. */
#pragma once

#include "sim/platform/routing/route.h"

struct load;

struct load *load_create(const struct platform *platform, struct arena *arena);

/* Adds a flow. One from a node to itself is ignored. */
void load_add(struct load *load, int from, int to, int64_t bytes);

/* Adds a flow that may carry the same piece as the one before. If it does, and from the same node, a platform
 * with multicast sends the two as one. */
void load_add_piece(struct load *load, int from, int to, int64_t bytes, bool is_same_piece);

/* Returns how long the busiest channel of this flow would be busy, if the flow were added. */
double load_busiest_with_s(const struct load *load, int from, int to, int64_t bytes);

/* Returns the energy that the links take for the flows. */
double load_energy_j(const struct load *load);

/* Returns the time of the slowest flow: its latency, plus the time that the busiest channel of its route
 * needs for all its bytes, or that its window needs for its own. It then forgets the flows, at a cost that
 * does not grow with the platform. */
double load_drain_s(struct load *load);
