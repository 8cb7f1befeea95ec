/* The default method. best.c searches for one batch of inference, and pipelines.c for the other two goals. */
#pragma once

#include "mapping/search/method.h"

bool search_best(struct search *search, struct error *error);
bool search_best_throughput(struct search *search, struct error *error);
bool search_best_training(struct search *search, struct error *error);
