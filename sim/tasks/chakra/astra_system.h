/* Reads ASTRA-sim's system file, as far as a replay models what it says. */
#pragma once

#include "sim/tasks/collectives/collective.h"

enum { IMPLEMENTED_KIND_COUNT = COLLECTIVE_ALL_TO_ALL + 1 };

struct astra_system {
    struct overheads overheads;
    const struct collective_algorithm
        *algorithms[IMPLEMENTED_KIND_COUNT];     /* by kind; NULL for the usual one */
    const char *caveats[IMPLEMENTED_KIND_COUNT]; /* by kind: a note for traces that use it, or NULL */
};

/* Adds to `notes` a line that names the keys that are not modelled. */
struct astra_system *astra_system_read(const char *path, name_list *notes, struct arena *arena,
                                       struct error *error);
