/* An explanation costs further replays: one for the runs if they were not kept, one of the collectives on the
 * critical path, and one for each class of link. */
#include "study/analysis/explanation.h"

/* The accelerators of a symmetry class have the same times. A replay that keeps the runs of only one of each
 * class costs far less, and its critical path splits the latency in the same way. */
static bool find_path(struct result *result, struct critical_path *path, struct arena *arena,
                      struct error *error)
{
    const struct timeline *timeline = result->all_runs;
    if (!timeline) {
        struct replay_options options = result->replay;
        options.keep_runs = options.keeps_one_of_each_class = true;
        struct timeline *again = NEW(arena, struct timeline);
        if (!replay(result->graph, result->problem->platform, &options, again, arena, error))
            return false;
        timeline = again;
        result->all_runs = again->shortcuts.used_symmetry ? NULL : again;
    }
    *path = critical_path_of(result, timeline, arena);
    path->runs = (int_list){0};
    return true;
}

bool result_explain(struct result *result, int worker_count, struct arena *arena, struct error *error)
{
    /* A replay that was cut off ran fewer tasks than its graph has. */
    const int64_t run_count = result->all_runs ? result->all_runs->run_count : graph_run_count(result->graph);
    struct explanation *explanation = NEW(arena, struct explanation);
    explanation->has_path = run_count <= MOST_EXPLAINED_RUNS;
    explanation->energy = energy_of(result->problem->platform, result->designs, result->timeline);
    if ((explanation->has_path && !find_path(result, &explanation->path, arena, error)) ||
        !doublings_of(result, worker_count, &explanation->doublings, arena, error))
        return false;
    result->explanation = explanation;
    return true;
}
