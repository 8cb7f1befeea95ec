/* Finds the pipeline stages of a mapping. A stage is the layers of one set that a micro-batch goes through
 * without waiting for a later stage, so a set that the network returns to has several. A visit is one pass of
 * one micro-batch through a stage, forward or backward. */
#pragma once

#include "mapping/mapping.h"
#include "mapping/schedule/schedule.h"

struct stage {
    int set;
    int_list layers; /* in ascending order; no transparent views */
    int height;      /* the most stages that a micro-batch can still go through after it */
};

/* Layers of one stage that are recomputed together, from inputs that were kept. */
struct segment {
    int_list layers;
    int first_skipped; /* from this layer on, the stack does not compute them again */
};

struct visit {
    int stage;
    bool is_backward;
    int microbatch;
};

/* Accelerators that are in the same stages, with the order of their visits. */
struct device_schedule {
    int_list accelerators;
    LIST(struct visit) visits;
};

struct staging {
    LIST(struct stage) stages; /* each after those that feed it */
    LIST(struct segment) segments;
    const int *layer_leaders;  /* by layer: itself if listed, else the listed one it follows, or NONE */
    const int *layer_stages;   /* NONE for a transparent view */
    const int *layer_runs;     /* the first of the consecutive layers that run depth first with it */
    const int *layer_units;    /* the first of the consecutive layers whose weights ZeRO gathers together */
    const int *layer_segments; /* NONE unless it is recomputed */
    LIST(struct device_schedule)
    device_schedules;
};

/* Finds the stages and segments, but not the device schedules. */
struct staging *staging_create(const struct mapping *mapping, struct arena *arena);

/* Fills in the device schedules. Fails with an ERROR_INPUT at the mapping's place if they are too long. */
bool staging_schedule(struct staging *staging, const struct mapping *mapping, struct arena *arena,
                      struct error *error);

/* Says whether a layer of a segment takes no time when the segment is recomputed. */
static inline bool staging_skips(const struct staging *staging, int layer)
{
    return layer >= staging->segments.items[staging->layer_segments[layer]].first_skipped;
}
