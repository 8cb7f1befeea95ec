/* The first step of H2H, which maps by computation alone. */
#pragma once

#include "mapping/search/h2h/rules.h"

/* What an accelerator must hold of the units that it has been given. */
struct h2h_memory {
    int64_t kept_bytes;    /* weights that cannot be streamed */
    int64_t largest_bytes; /* of any one unit, beside those */
};

/* Adds a placed unit to its accelerator's memory, and returns by how many more bytes that overflows. */
int64_t h2h_memory_add(struct h2h_memory *memory, const struct h2h_placement *placement, int unit);

/* The fields are compared in this order, and less is better. The last two break ties under the adapted rules,
 * where equal branches would each hide what the other gains. */
struct h2h_quality {
    int64_t excess_bytes;
    double makespan_s;
    double summed_ends_s;
    int remote_inputs;
};

bool h2h_is_better(struct h2h_quality a, struct h2h_quality b);

/* Places every unit. Each must be of a kind that some accelerator runs. */
void h2h_place_frontiers(struct h2h_placement *placement, struct arena *scratch);
