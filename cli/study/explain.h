/* Why a latency is what it is. */
#pragma once

#include "mapping/simulate.h"

struct cast;

/* A replay of a mapping, a task graph or a scenario, with its runs kept. */
struct replayed {
    const char *title;
    const struct platform *platform;
    const struct task_graph *graph;
    const struct timeline *timeline;
    double latency_no_contention_s;
    const int *designs;                  /* by accelerator, perhaps NONE; NULL for a task graph */
    const struct memory_use *memory;     /* by accelerator; NULL for a task graph */
    const struct simulation *simulation; /* NULL unless it is of one mapping */
    slowdown_list slowdowns;             /* those that it was replayed with */
    bool ends_with_last_task;            /* likewise */
    const struct cast *cast;             /* NULL unless it is of a scenario */
};

/* Its runs are kept only if the simulation's were. */
struct replayed replayed_simulation(const struct simulation *simulation, struct arena *arena);

/* Replays it once more, to the same times, if its timeline has no runs. */
bool replayed_keep_runs(struct replayed *replayed, struct arena *arena, struct error *error);

/* The chain of runs that ends last, each let go by the one before. The four times add up to the latency. */
struct critical_path {
    int_list runs; /* in order of time */
    double compute_s;
    double transfer_s;   /* what its transfers and collectives would take alone */
    double contention_s; /* what they took beyond that */
    double delay_s;      /* offsets and pauses */
};

struct critical_path critical_path_of(const struct replayed *replayed, struct arena *arena);

/* The same for a replay whose runs may not have been kept. It is left with them, unless it has twins: then
 * the times cost far less, and the path has no runs. */
bool critical_times_of(struct replayed *replayed, struct critical_path *path, struct arena *arena,
                       struct error *error);
