/* Overrides change a platform without editing its file. Each is written "TARGET.KEY=VALUE". */
#pragma once

#include "sim/io/names.h"
#include "sim/io/setting.h"

/* Returns a platform's settings with the overrides applied in order. `root` is not changed. Values are not
 * checked here. Their place quotes the override, so the platform's reader blames the right text. */
const struct setting *overrides_apply(const struct setting *root, name_list overrides, struct arena *arena,
                                      struct error *error);
