/* Costs a replay for the runs if they were not kept, one of the path's collectives, and one a link class. */
#include "study/analysis/explanation.h"

const struct explanation *explanation_of(struct replayed *replayed, int worker_count, struct arena *arena,
                                         struct error *error)
{
    /* A replay that was cut off ran fewer tasks than its graph has. */
    const int64_t run_count =
        replayed->timeline->runs ? replayed->timeline->run_count : graph_run_count(replayed->graph);
    struct explanation *explanation = NEW(arena, struct explanation);
    *explanation = (struct explanation){
        .latency_s = replayed->timeline->latency_s,
        .has_path = run_count <= MOST_EXPLAINED_RUNS,
        .energy = energy_of(replayed->platform, replayed->designs, replayed->timeline),
    };
    if (explanation->has_path && !critical_times_of(replayed, &explanation->path, arena, error))
        return NULL;
    return doublings_of(replayed, worker_count, &explanation->doublings, arena, error) ? explanation : NULL;
}
