/* A lower bound on the latency of every mapping that has the given options for its first units. */
#pragma once

#include "mapping/search/exhaustive/space.h"

struct prefix;

struct prefix *prefix_create(const struct search *search, const struct space *space);

/* Starts afresh with these designs, by accelerator, which must stay as they are until the next call. */
void prefix_restart(struct prefix *prefix, const int *designs);

/* Gives `unit` this option, while earlier units keep those that they were last given, and returns the bound.
 * It stops raising the bound once that reaches `enough_s`. */
double prefix_extend(struct prefix *prefix, int unit, int option, double enough_s);
