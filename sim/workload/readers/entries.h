/* Helps the readers of other formats to write inputs, weights and layers into a tree of settings. */
#pragma once

#include "sim/base/table.h"
#include "sim/io/setting.h"

/* Returns `wanted` if it is not in `taken`, or else the first free of "wanted_2", "wanted_3" and so on. */
const char *entry_claim_name(struct table *taken, const char *wanted, struct arena *arena);

/* Adds to `list` a group with that `name`. */
struct setting *entry_add(struct setting *list, const char *name, struct place place, struct arena *arena);

void entry_add_integers(struct setting *entry, const char *key, const int64_t *values, int count,
                        struct arena *arena);
