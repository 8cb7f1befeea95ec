/* Checks and completes a transformer's figures before its network is written. It is private to this
 * folder. */
#pragma once

#include "sim/workload/readers/transformer/transformer.h"

/* Fills in the sizes that are left to their defaults, and refuses figures that do not go together. */
bool transformer_complete(struct transformer *model, struct place place, struct error *error);

/* Counts the new and the cached tokens of one sample, under the options of `translation`. */
bool transformer_count_tokens(const struct transformer *model, struct place place,
                              struct translation *translation, int64_t *tokens, int64_t *cached);
