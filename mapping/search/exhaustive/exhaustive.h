/* The exhaustive search, which finds the least latency of a small problem. Other methods are tested on it. */
#pragma once

#include "mapping/search/method.h"

bool search_exhaustive(struct search *search, struct error *error);
