/* The entries of a set's `layers` in a mapping file. Those that name layers are applied as they come, and
 * those with a wildcard then fill the rest. */
#pragma once

#include "mapping/mapping.h"
#include "sim/io/setting.h"

struct entry_reader;

/* `mapping` has its run_settings, and `recompute` is the default for its layers. Every error goes to `error`.
 */
struct entry_reader *entry_reader_create(struct mapping *mapping, bool recompute, bool *is_cut,
                                         struct arena *arena, struct error *error);

bool entry_read(struct entry_reader *reader, const struct setting *setting, int set);

/* Once all entries are read. */
bool entries_apply_wildcards(struct entry_reader *reader);
