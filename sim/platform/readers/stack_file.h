/* Finds the file of a stack, and copies its keys into a platform's settings. */
#pragma once

#include "sim/io/setting.h"

/* Makes the key `stack` a group. The file is `chosen`, or else the one that the key names. A name without a
 * file is looked for in `folder`. A chosen stack applies to inference too. `chosen` may be NULL. */
bool stack_supply(struct setting *root, const char *chosen, const char *folder, struct arena *arena,
                  struct error *error);
