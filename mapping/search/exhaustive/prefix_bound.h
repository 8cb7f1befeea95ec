/* A floor under every mapping that begins with the same choices for its first units. */
#pragma once

#include "mapping/search/exhaustive/space.h"

struct prefix;

struct prefix *prefix_create(const struct search *search, const struct space *space);

/* Starts afresh with these designs, by accelerator, which must stay as they are until the next call. */
void prefix_restart(struct prefix *prefix, const int *designs);

/* Gives `unit` this option, the units before it keeping those that they were last given. The floor may be
 * left lower than it could be, once it has reached `enough_s`. */
double prefix_extend(struct prefix *prefix, int unit, int option, double enough_s);
