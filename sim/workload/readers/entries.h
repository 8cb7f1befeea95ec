/* What the readers of other formats write the inputs, weights and layers of their trees with. */
#pragma once

#include "sim/base/table.h"
#include "sim/io/setting.h"

/* `wanted` if it is not yet in `taken`, or else the first free one of "wanted_2", "wanted_3" and so on. */
const char *entry_claim_name(struct table *taken, const char *wanted, struct arena *arena);

/* Adds to `list` a group with that `name`. */
struct setting *entry_add(struct setting *list, const char *name, struct place place, struct arena *arena);

void entry_add_integers(struct setting *entry, const char *key, const int64_t *values, int count,
                        struct arena *arena);
