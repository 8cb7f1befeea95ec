/* The values of a block's parameters, and putting them in the place of "$name". Private to this folder. */
#pragma once

#include "sim/io/setting.h"

/* `original` with every text that holds a "$" replaced by its value under the group `parameters`. The result
 * shares what did not change. */
struct setting *parameters_fill(const struct setting *parameters, struct setting *original,
                                struct arena *arena, struct error *error);

/* Gives the parameter that `key` names a new value; an unknown one is an error at `key`. */
bool parameters_set(struct setting *parameters, const struct setting *key, const struct setting *value,
                    struct arena *arena, struct error *error);

/* A group like `defaults`, which may be NULL, that can be changed without changing that. */
struct setting *parameters_copy(const struct setting *defaults, struct arena *arena);
