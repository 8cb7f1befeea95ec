/* Finds symmetry classes: accelerators that can trade places in any mapping without changing its replay. */
#pragma once

#include "sim/platform/platform.h"

/* Returns, by accelerator, the previous one of its class, or NONE. */
const int *platform_symmetry_classes(const struct platform *platform, struct arena *arena);
