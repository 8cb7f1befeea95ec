/* The part of a replay that a Chrome trace or a page shows: some accelerators, some channels, and their runs.
 */
#pragma once

#include "study/result.h"

/* What a task puts on one channel. */
struct channel_load {
    int channel;
    int64_t bytes;
};

typedef LIST(struct channel_load) channel_load_list;

struct excerpt {
    struct timeline timeline; /* has at least the runs that are shown, and those of the critical path */
    int_list accelerators;    /* in the platform's order */
    int_list channels;        /* the most loaded first, and then those between the stages of a pipeline */
    int *entered_stages;      /* by channel: the first such stage that it leads into, or 0 */
    const bool *shows_accelerator;
    const int *class_sizes;         /* by accelerator, if one stands for each symmetry class; or else NULL */
    const channel_load_list *loads; /* by task, on the channels that are shown */
};

struct excerpt_limits {
    int64_t runs; /* beyond this, one accelerator and one channel of each symmetry class are shown */
    int accelerators, channels; /* beyond these, the busiest are */
};

/* The ranks that the problem names are shown with their own links. It may take one more replay. */
bool excerpt_create(const struct result *result, struct excerpt_limits limits, struct excerpt *excerpt,
                    struct arena *arena, struct error *error);

/* Returns the accelerator's name, and how many others it stands for. */
const char *excerpt_track_name(const struct excerpt *excerpt, const struct platform *platform,
                               int accelerator, struct arena *arena);
