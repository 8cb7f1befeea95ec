/* Adds the streams of one ring to a script. The algorithms that are made of rings build on this. */
#pragma once

#include "sim/tasks/collectives/script.h"

struct ring {
    enum collective_kind kind; /* all-reduce, reduce-scatter or all-gather */
    const int *order;          /* positions among the collective's members; NULL for 0, 1, 2, ... */
    int count;                 /* two or more */
    int64_t bytes;
};

/* Adds the stream that leaves `place`, and returns its index. A ring's streams must be added consecutively,
 * from place 0. The caller may give each more waits before it adds the next. */
int ring_add_edge(struct script *script, const struct ring *ring, int place);

void ring_add(struct script *script, const struct ring *ring);
