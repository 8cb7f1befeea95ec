/* What keeps a report short: putting alike things on one row, and the weightiest rows first. */
#pragma once

#include "sim/base/list.h"
#include "sim/base/table.h"

struct tally_group {
    const char *key;
    int_list members;
};

/* Zero-initialise it. Groups, and their members, are in the order in which they first came. */
struct tally {
    LIST(struct tally_group) groups;
    struct table keys;
};

/* Borrows `key`. */
void tally_add(struct tally *tally, const char *key, int member, struct arena *arena);

/* The indices of `weights`, heaviest first; equal ones keep their order. */
int_list heaviest_first(const double *weights, int count, struct arena *arena);
