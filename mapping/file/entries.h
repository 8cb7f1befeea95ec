/* Reads the entries of a set's `layers` in a mapping file. Entries that name layers are applied as they come.
 * Those with a wildcard are applied last, to the layers that are left. */
#pragma once

#include "mapping/mapping.h"
#include "sim/io/setting.h"

struct entry_reader;

/* `mapping` has its run settings, and `recompute` is the default for its layers. Errors go to `error`. */
struct entry_reader *entry_reader_create(struct mapping *mapping, bool recompute, bool *is_cut,
                                         struct arena *arena, struct error *error);

bool entry_read(struct entry_reader *reader, const struct setting *setting, int set);

/* Call this once all entries are read. */
bool entries_apply_wildcards(struct entry_reader *reader);

/* Fails if the mapping trains, or if its platform has no store. */
bool check_streaming(const struct mapping *mapping, struct place place, struct error *error);
