/* The baseline of the MARS paper: a simple mapping beside which every search for inference is reported. */
#pragma once

#include "mapping/search/method.h"

bool search_baseline(struct search *search, struct error *error);

struct selection baseline_selection(struct search *search);

/* Returns how the baseline cuts a layer among `count` accelerators. */
struct sharding baseline_sharding(const struct layer *layer, int count);
