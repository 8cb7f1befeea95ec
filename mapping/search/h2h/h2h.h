/* The method of H2H, which runs each layer whole on one accelerator. */
#pragma once

#include "mapping/search/method.h"

bool search_h2h(struct search *search, struct error *error);
