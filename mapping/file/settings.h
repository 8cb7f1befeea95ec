/* Reads and writes the top-level keys of a mapping file that give its run settings. */
#pragma once

#include "mapping/mapping.h"
#include "sim/io/keys.h"

/* Reads `root`, whose other keys are those of `others`, and sets the mapping's run settings. `recompute`
 * receives the default for its layers. */
bool run_settings_read(const struct setting *root, struct key_target others, struct mapping *mapping,
                       bool *recompute, struct arena *arena, struct error *error);

/* Both place their error at a key of `group`. The first always returns false. */
bool refuse_outside_training(const struct setting *group, const char *key, struct error *error);
bool refuse_zero_group(const struct setting *group, struct error *error);
bool check_zero_stage(const struct setting *group, int64_t zero, struct error *error);

/* Leaves out what has its default. */
void run_settings_write(struct setting *root, const struct run_settings *run_settings,
                        const struct stack *stack, bool recompute, struct arena *arena);
