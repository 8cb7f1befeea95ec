/* The arguments of --set, each "TARGET.KEY=VALUE". */
#pragma once

#include "sim/io/names.h"
#include "sim/io/setting.h"

/* A platform's settings with the overrides written in, in order; `root` is not changed. Values are not
 * checked here: they carry the place "--set ...", so the reader's own checks blame the right text. */
const struct setting *overrides_apply(const struct setting *root, name_list overrides, struct arena *arena,
                                      struct error *error);
