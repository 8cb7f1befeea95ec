/* The points of a sweep that are offered a point's mapping. */
#pragma once

#include "study/sweep/sweep.h"

enum { MOST_NEIGHBOURS = 300 };

/* The other points of the same method, limits included, the nearest first and at most MOST_NEIGHBOURS. */
int_list sweep_neighbours(const struct sweep *sweep, int point, struct arena *arena);
