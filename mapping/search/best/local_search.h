/* Local search on simulated latency. */
#pragma once

#include "mapping/search/best/moves.h"

/* Improves each draft by replay, the fastest first, and then leaps from the best with what is left of the
 * budget. */
bool local_search(struct search *search, const struct solution *initial_mappings, int count,
                  struct error *error);
