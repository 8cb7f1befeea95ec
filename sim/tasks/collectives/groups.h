/* Which members of a collective are close to each other, such as the accelerators of one server. */
#pragma once

#include "sim/tasks/collectives/script.h"

/* Each holds positions among the members, in rising order, and they stand in the order of their first. */
typedef LIST(int_list) group_list;

/* One group of all, where the routes show no others. */
group_list groups_find(const struct collective *collective, const struct platform *platform,
                       struct arena *arena);
