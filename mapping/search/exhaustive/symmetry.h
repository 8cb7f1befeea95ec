/* Twins are accelerators that can trade places in any mapping without changing its replay. */
#pragma once

#include "sim/platform/platform.h"

/* By accelerator: its nearest twin before it, or NONE. */
const int *platform_symmetry_classes(const struct platform *platform, struct arena *arena);
