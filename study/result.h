/* The answer to a request, whether its problem is a mapping, a scenario or a task graph. */
#pragma once

#include "study/problem.h"

struct allocation_result;
struct scenario_run;
struct explanation;

struct result {
    const struct problem *problem;
    struct metrics metrics;

    /* The replay that the metrics come from. */
    const struct task_graph *graph;
    const struct timeline *timeline;
    struct replay_options replay;    /* with which a second replay gives the same times */
    const int *designs;              /* by accelerator, perhaps NONE; NULL for a task graph */
    const struct memory_use *memory; /* by accelerator; NULL for a task graph */

    /* Each of these is NULL where it does not apply. */
    const struct evaluation *evaluation;        /* of the one mapping */
    const struct scenario_run *scenario;        /* how each job fared */
    const struct search_result *search;         /* how the mapping was found */
    const struct allocation_result *allocation; /* how the machine was chosen, or divided among jobs */
    const struct explanation *explanation;      /* see result_explain */
};

/* Searches for a mapping if the problem lacks one, and then replays the problem. In a scenario, the jobs that
 * had no mapping get those found. The result borrows `problem`. */
bool request_solve(const struct request *request, const struct problem *problem, struct result *result,
                   struct arena *arena, struct error *error);

/* The two halves of request_solve. After the first, the result has only its `search`. */
bool request_search(const struct request *request, const struct problem *problem, struct result *result,
                    struct arena *arena, struct error *error);
bool request_replay(const struct request *request, struct result *result, struct arena *arena,
                    struct error *error);

/* Whether request_solve would search; and, ahead of long work, whether that search would be refused. */
bool problem_needs_search(const struct problem *problem);
bool request_check_search(const struct request *request, const struct problem *problem, struct error *error);

/* Says whether the search mapped more than one job. Its `search` then has the mapping of the first. */
bool result_maps_several(const struct result *result);

/* Counts the runs of the result's replay, which are fewer than its graph has if it was cut off. */
int64_t result_run_count(const struct result *result);

/* Replays the result again, and keeps at least the runs of the needed tasks. `needed_tasks` is by task. */
bool result_replay_runs(const struct result *result, const bool *needed_tasks, struct timeline *timeline,
                        struct arena *arena, struct error *error);
