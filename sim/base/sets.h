/* Union-find. `leaders` starts with each member as its own leader, and a set's leader is its first member. */
#pragma once

#include <stdbool.h>

static inline int sets_leader(int *leaders, int member)
{
    while (leaders[member] != member)
        member = leaders[member] = leaders[leaders[member]];
    return member;
}

/* Returns whether the two were in different sets. */
static inline bool sets_join(int *leaders, int first, int second)
{
    const int a = sets_leader(leaders, first);
    const int b = sets_leader(leaders, second);
    leaders[a < b ? b : a] = a < b ? a : b;
    return a != b;
}
