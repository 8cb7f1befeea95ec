/* What the methods that cut the batch share. */
#pragma once

#include "mapping/search/method.h"

/* For inference or training, as the search is, with the defaults of a mapping file. */
struct run_settings search_run_settings(const struct search *search, int microbatches);

/* About every power of two, but a divisor of the batch where one is near. The largest comes first. */
int_list microbatch_counts(const struct search *search);
