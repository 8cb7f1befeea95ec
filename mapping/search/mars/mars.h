/* The genetic algorithm of MARS, and the dynamic program over the same space that shows how well it does. */
#pragma once

#include "mapping/search/method.h"

bool search_mars(struct search *search, struct error *error);
bool search_mars_dp(struct search *search, struct error *error);
