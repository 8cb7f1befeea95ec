/* The second half of the default search: improves its initial mappings by replaying small changes to them. */
#pragma once

#include "mapping/search/best/moves.h"

/* Improves each mapping, the fastest first, and then perturbs the best with what is left of the budget. */
bool local_search(struct search *search, const struct solution *initial_mappings, int count,
                  struct error *error);
