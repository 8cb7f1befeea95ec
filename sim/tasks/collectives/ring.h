/* One ring, as a part of a larger script. */
#pragma once

#include "sim/tasks/collectives/script.h"

struct ring {
    enum collective_kind kind; /* all-reduce, reduce-scatter or all-gather */
    const int *order;          /* positions among the collective's members; NULL for 0, 1, 2, ... */
    int count;                 /* two or more */
    int64_t bytes;
};

/* Adds the stream that leaves `place`, and returns its index. A ring's streams must be added in a row, from
 * place 0; each may be given more waits before the next. */
int ring_add_edge(struct script *script, const struct ring *ring, int place);

void ring_add(struct script *script, const struct ring *ring);
