/* What is settled about a transformer before its network is written. Private to this folder. */
#pragma once

#include "sim/workload/readers/transformer/transformer.h"

/* Fills in the sizes that are left to their defaults, and refuses figures that do not go together. */
bool transformer_complete(struct transformer *model, struct place place, struct error *error);

/* The new tokens of a sample and the cached ones, under the options of `translation`. */
bool transformer_count_tokens(const struct transformer *model, struct place place,
                              struct translation *translation, int64_t *tokens, int64_t *cached);
