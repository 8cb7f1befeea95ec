/* Data parallelism, which is a method of its own and also the baseline of every search for training. */
#pragma once

#include "mapping/search/method.h"

bool search_data(struct search *search, struct error *error);

/* Cuts the batch over the first `accelerator_count` accelerators. The candidate has no estimate, and has no
 * mapping if the workload cannot be read at the size of a micro-batch. */
struct candidate data_parallel_candidate(const struct search *search, int accelerator_count,
                                         int microbatches);

/* Says whether the weights, gradients and optimizer state alone overflow the first accelerator. Data
 * parallelism then cannot fit, and this is much quicker to find out than by planning its mapping. */
bool data_parallel_outgrows_memory(const struct search *search);
