/* Divides a network into segments that fit in memory. A segment is one unit with tiles of its own, or several
 * that run depth first. Between two segments the activations stay on the accelerators, or are spilled. */
#pragma once

#include "mapping/search/best/tiling/unit_tiles.h"

struct segment_rules {
    bool may_spill, may_run_depth_first;
    bool loads_inputs; /* the workload's, as there is a host */
};

/* Fills in each unit's sharding and whether activations are spilled before it. Returns the time that this
 * adds, which is prohibitive if some unit does not fit. `units` and the results are by unit. */
double divide_into_segments(const struct untiled_unit *units, int count, struct segment_rules rules,
                            struct sharding *shardings, bool *is_spilled);
