/* Pipeline schedules: the order in which the stages take the forward and backward passes of micro-batches.
 * A schedule is one row of the table in schedule.c. Mapping files, the lowering, the estimates and the
 * default search all read that row, so nothing else changes when one is added. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pipeline_shape {
    int64_t depth;     /* the number of stages on the longest path */
    int64_t set_count; /* distinct sets of accelerators; fewer than `depth` if a set runs several stages */
    int64_t microbatches;
};

struct schedule {
    const char *name;
    /* Returns the time slot of one pass through the stage at `level`, which counts from 0. Accelerators run
     * their passes in the order of these slots. A pass needs a later slot than the passes it depends on. */
    int64_t (*tick)(const struct pipeline_shape *shape, int64_t level, int64_t microbatch, bool is_backward);
    /* Returns how many forward passes a set runs ahead before it alternates forward and backward passes.
     * `later_sets` sets follow it in the pipeline. A schedule that flushes leaves this NULL. */
    int64_t (*warmup)(const struct pipeline_shape *shape, int64_t later_sets);
    bool flushes;            /* all forward passes come before any backward pass */
    const char *interleaves; /* optional: the schedule that this one replaces when sets run several stages */
};

extern const struct schedule schedules[]; /* the default first; ends with a row that has no name */

/* Returns the row with this name, which must exist. */
const struct schedule *schedule_named(const char *name);

/* Returns the interleaved form of the schedule, or the schedule itself if it has none. */
const struct schedule *schedule_interleaved(const struct schedule *schedule);

/* Returns the most forward passes whose activations a set holds at once, when all sets have equally many
 * stages. With one stage a set, this is the number of micro-batches in flight. */
int64_t schedule_in_flight(const struct schedule *schedule, const struct pipeline_shape *shape,
                           int64_t later_sets);
