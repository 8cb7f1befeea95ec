/* The slowdowns that a scenario lists. */
#pragma once

#include "sim/engine/slowdown.h"
#include "sim/io/setting.h"

/* Gives one for each link or accelerator that an entry slows, in order of time, and then of the file. */
bool slowdowns_read(const struct setting *list, const struct platform *platform, slowdown_list *slowdowns,
                    struct arena *arena, struct error *error);
