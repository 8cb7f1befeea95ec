/* Sorts a program's tasks, streams, accelerators, locks and channels into symmetry classes. The members of a
 * class do the same at the same time, because they are alike and so is all that they wait for or share. */
#pragma once

#include "sim/engine/program.h"

/* Classes are numbered from 0 in the order of their first members. */
struct partition {
    int *class_of;
    int count, class_count;
};

struct symmetry_classes {
    struct partition tasks, accelerators, locks, channels;
    /* Collectives that share a script share the classes of its streams, so a repeated one is sorted once. */
    struct partition scripts;
    struct partition streams; /* the streams of all scripts, one script after another */
    int *first_stream;        /* by script, plus an end: the index of its first stream in `streams` */
    int_list *flows; /* by channel: transfers as task indices, and streams offset by the task count */
};

/* Returns false where there is too little symmetry, or finding it would cost more than it saves. */
bool symmetry_classes_find(struct symmetry_classes *classes, const struct program *program,
                           struct arena *arena);

/* Returns the class of an item of `flows`. Classes of streams are offset by the number of tasks. */
static inline int flow_class(const struct symmetry_classes *classes, int flow)
{
    const int tasks = classes->tasks.count;
    return flow < tasks ? classes->tasks.class_of[flow] : tasks + classes->streams.class_of[flow - tasks];
}

/* Whether the wait has any effect. When collectives are folded, only a wait's head does. */
static inline bool wait_counts(const struct program *program, const struct stream_wait *wait)
{
    return wait->head > 0 || program->options.detail != DETAIL_FOLDED;
}
