/* From a mapping to its figures: plan, fit in memory, lower, check, replay. */
#pragma once

#include "mapping/memory/memory.h"
#include "mapping/schedule/stage.h"
#include "sim/engine/replay.h"

struct lowered;

struct simulation {
    const struct mapping *mapping;
    const struct staging *staging;
    const struct memory_use *memory; /* for each accelerator */
    const struct lowered *lowered;
    const struct task_graph *graph; /* with named tasks; the checker has passed it */
    struct timeline timeline;
    double latency_no_contention_s;
    double lower_bound_s; /* for any mapping of this workload on this platform */
    double bubble;        /* the share of the latency in which the accelerators in use do not compute */
    double steady_per_s;  /* for inference in micro-batches, as mapping_steady_rate gives it; else 0 */
};

bool mapping_simulate(const struct mapping *mapping, const struct replay_options *options,
                      struct simulation *simulation, struct arena *arena, struct error *error);

/* Only the latency, and what memory_excess gives: a mapping that does not fit is replayed all the same. */
bool mapping_predict(const struct mapping *mapping, const struct replay_options *options, double *latency_s,
                     int64_t *excess_bytes, struct arena *arena, struct error *error);

/* Samples a second once the pipeline is full, were micro-batches to keep coming: two replays of long streams,
 * one twice the other, and the time between their ends. For inference. */
bool mapping_steady_rate(const struct mapping *mapping, const struct replay_options *options,
                         double *samples_per_s, struct error *error);
