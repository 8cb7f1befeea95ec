/* The second half of the default search: improves its initial mappings by replaying small changes to them. */
#pragma once

#include "mapping/search/best/local/moves.h"

/* About one in so many of the evaluations is a replay. */
enum { EVALUATIONS_A_REPLAY = 12 };

/* Returns how many micro-batches of a candidate are replayed. Of a long stream, a sample is enough to rank
 * it. */
int search_replayed_microbatches(const struct search *search);

/* Improves each mapping, the fastest first, and then perturbs the best with what is left of the budget. There
 * must be at least one. */
bool local_search(solution_list initial_mappings, struct error *error);
