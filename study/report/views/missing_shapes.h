/* The shapes that a table of times lacks, as a table that can be filled in and added to it. */
#pragma once

#include "study/analysis/missing_shapes.h"

const char *missing_shapes_csv(const struct missing_shapes *shapes, struct arena *arena);
