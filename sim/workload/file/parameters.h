/* Holds the values of a block's parameters, and substitutes them for "$name". It is private to this
 * folder. */
#pragma once

#include "sim/io/setting.h"

/* Returns `original` with every text that holds a "$" replaced by its value under the group `parameters`. The
 * result shares the settings that did not change. */
struct setting *parameters_fill(const struct setting *parameters, struct setting *original,
                                struct arena *arena, struct error *error);

/* Gives the parameter that `key` names a new value; an unknown one is an error at `key`. */
bool parameters_set(struct setting *parameters, const struct setting *key, const struct setting *value,
                    struct arena *arena, struct error *error);

/* Returns a shallow copy of the group `defaults`, which may be NULL, for parameters_set to change. */
struct setting *parameters_copy(const struct setting *defaults, struct arena *arena);
