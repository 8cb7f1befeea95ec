/* A random order, for the tests that make up their problems. */
#pragma once

#include "sim/base/random.h"

static inline void random_shuffle(struct random *random, int *items, int count)
{
    for (int last = count - 1; last > 0; last--) {
        int chosen = random_below(random, last + 1);
        int item = items[chosen];
        items[chosen] = items[last];
        items[last] = item;
    }
}
