/* Sorts a program's tasks, streams, accelerators and channels into classes of twins: those that must do the
 * same at the same time, because they are alike and so is all that they wait for or share. */
#pragma once

#include "sim/engine/program.h"

/* Classes are numbered from 0 in the order of their first members. */
struct partition {
    int *class_of;
    int count, class_count;
};

struct symmetry_classes {
    struct partition tasks, accelerators, channels;
    struct partition streams; /* those of each collective task in turn; twins are in twin collectives */
    int *first_stream;        /* by task */
    int_list *flows;          /* by channel: the transfers on it, and its streams plus the number of tasks */
};

/* Returns false where there are too few twins, or finding them would cost more than it saves. */
bool symmetry_classes_find(struct symmetry_classes *classes, const struct program *program,
                           struct arena *arena);

/* Of an item of `flows`: a class of tasks, or one of streams plus the number of tasks. */
static inline int flow_class(const struct symmetry_classes *classes, int flow)
{
    const int tasks = classes->tasks.count;
    return flow < tasks ? classes->tasks.class_of[flow] : tasks + classes->streams.class_of[flow - tasks];
}

/* Folded, only a head is waited for. */
static inline bool wait_counts(const struct program *program, const struct stream_wait *wait)
{
    return wait->head > 0 || program->options.detail != DETAIL_FOLDED;
}
