/* Groups the members of a collective that are close to each other, such as the accelerators of one server. */
#pragma once

#include "sim/tasks/collectives/script.h"

/* A group holds positions among the members, in rising order. Groups are ordered by their first positions. */
typedef LIST(int_list) group_list;

/* Returns a single group of all members if the routes show no others. */
group_list groups_find(const struct collective *collective, const struct platform *platform,
                       struct arena *arena);
