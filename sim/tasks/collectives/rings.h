/* The rings that run at once over a collective's members. */
#pragma once

#include "sim/tasks/collectives/script.h"

/* One ring or more through all the members, one after another, as positions among them. */
int_list rings_find(const struct collective *collective, const struct platform *platform,
                    struct arena *arena);
