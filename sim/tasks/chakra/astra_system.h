/* Reads ASTRA-sim's system file, as far as a replay models what it says. */
#pragma once

#include "sim/tasks/collectives/collective.h"

enum { IMPLEMENTED_KIND_COUNT = COLLECTIVE_ALL_TO_ALL + 1 };

/* How one kind of collective runs. */
struct implementation {
    LIST(const struct collective_algorithm *) algorithms; /* by dimension; empty if the file states none */
    bool is_flat;       /* the first runs over the whole group, whatever its dimensions */
    const char *caveat; /* a note for traces that use it, or NULL */
    bool is_custom;     /* another trace gives its messages */
};

struct astra_system {
    struct overheads overheads; /* without dimensions */
    int active_chunks;          /* that a dimension serves at once */
    struct implementation implementations[IMPLEMENTED_KIND_COUNT];
    double operations_per_s; /* 0 if it is not stated */
    bool uses_roofline;      /* even for nodes with a duration */
    bool replays_durations;  /* of communications too */
};

struct astra_system *astra_system_read(const char *path, name_list *notes, struct arena *arena,
                                       struct error *error);
