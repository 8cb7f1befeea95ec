/* From a mapping to its figures: plan, fit in memory, lower, check, replay. */
#pragma once

#include "mapping/memory.h"
#include "sim/engine/replay.h"

struct lowered;

struct simulation {
    const struct mapping *mapping;
    const struct memory_use *memory; /* for each accelerator */
    const struct lowered *lowered;
    const struct task_graph *graph; /* with named tasks; the checker has passed it */
    struct timeline timeline;
    double latency_no_contention_s;
    double lower_bound_s; /* for any mapping of this workload on this platform */
};

bool mapping_simulate(const struct mapping *mapping, const struct replay_options *options,
                      struct simulation *simulation, struct arena *arena, struct error *error);
