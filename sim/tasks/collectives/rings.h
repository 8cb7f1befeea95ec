/* Chooses the rings that run at once over a collective's members, for the "rings" and "nccl" algorithms. */
#pragma once

#include "sim/tasks/collectives/script.h"

/* Returns one ring or more through all the members, one after another, as positions among the members. */
int_list rings_find(const struct collective *collective, const struct platform *platform,
                    struct arena *arena);
