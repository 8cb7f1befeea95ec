/* Union-find. `leaders` has an entry for each member. */
#pragma once

#include <stdbool.h>

#include "sim/base/arena.h"

/* Returns the leaders of `count` sets, each of one member. */
static inline int *sets_create(int count, struct arena *arena)
{
    int *leaders = NEW_ARRAY(arena, int, count);
    for (int member = 0; member < count; member++)
        leaders[member] = member;
    return leaders;
}

static inline int sets_leader(int *leaders, int member)
{
    while (leaders[member] != member)
        member = leaders[member] = leaders[leaders[member]];
    return member;
}

/* Returns whether the two were in different sets. The joined set's leader is its first member. */
static inline bool sets_join(int *leaders, int first, int second)
{
    const int a = sets_leader(leaders, first);
    const int b = sets_leader(leaders, second);
    leaders[a < b ? b : a] = a < b ? a : b;
    return a != b;
}
