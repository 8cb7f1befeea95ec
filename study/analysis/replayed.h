/* A replay of a mapping, a task graph or a scenario: what their reports and explanations start from. */
#pragma once

#include "study/scenario/scenario.h"

struct replayed {
    const char *title;
    const struct platform *platform;
    const struct task_graph *graph;
    const struct timeline *timeline;
    double latency_no_contention_s;
    const int *designs;                  /* by accelerator, perhaps NONE; NULL for a task graph */
    const struct memory_use *memory;     /* by accelerator; NULL for a task graph */
    const struct evaluation *evaluation; /* NULL unless it is of one mapping */
    slowdown_list slowdowns;             /* those that it was replayed with */
    bool ends_with_last_task;            /* likewise */
    const struct cast *cast;             /* NULL unless it is of a scenario */
};

/* Its runs are kept only if the evaluation's were. */
struct replayed replayed_simulation(const struct evaluation *evaluation, struct arena *arena);

struct replayed replayed_scenario(const struct scenario_result *result);

/* Those that give its times again. */
struct replay_options replayed_options(const struct replayed *replayed);

/* Replays it once more, to the same times, if its timeline has no runs. */
bool replayed_keep_runs(struct replayed *replayed, bool keeps_one_of_each_class, struct arena *arena,
                        struct error *error);
