/* The pipeline in a mapping. A stage is layers of one set that a micro-batch goes through in one visit: a set
 * that the network comes back to has several. A schedule orders the visits. */
#pragma once

#include "mapping/mapping.h"
#include "mapping/schedule/schedule.h"

struct stage {
    int set;
    int_list layers; /* rising; no transparent views */
    int height;      /* the most stages that a micro-batch can still go through after it */
};

/* Layers of one stage that are recomputed together, from inputs that were kept. */
struct segment {
    int_list layers;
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
    const int *layer_leaders;  /* the listed layer that it is or follows, or NONE */
    const int *layer_stages;   /* NONE for a transparent view */
    const int *layer_segments; /* NONE unless it is recomputed */
    LIST(struct device_schedule)
    device_schedules; /* all are parts of one order, so none can deadlock another */
};

/* With no rotas yet. */
struct staging *staging_create(const struct mapping *mapping, struct arena *arena);

/* Fills in the rotas. An ERROR_INPUT at the mapping's place if they would be too long. */
bool staging_schedule(struct staging *staging, const struct mapping *mapping, struct arena *arena,
                      struct error *error);
