/* Prepares a platform's settings to be saved. */
#pragma once

#include "sim/io/setting.h"

/* Returns a copy whose paths lead to the same files once it is saved as `path`. */
const struct setting *platform_settings_for(const struct setting *root, const char *path,
                                            struct arena *arena);
