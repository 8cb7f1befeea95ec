/* Chooses which units stream their weights, once their cuts are fixed. */
#pragma once

#include "mapping/search/best/subproblem.h"

/* Returns a copy of the selection in which as little streams as leaves `reserve_bytes` of each memory free,
 * by the estimate. Where no choice does that, it returns the selection itself. */
struct selection stream_what_does_not_fit(const struct search *search, const struct selection *selection,
                                          int64_t reserve_bytes);
