/* An explanation costs further replays, which run side by side: one for each class of link, and one for the
 * critical path if the runs were not kept. */
#include "study/analysis/explanation.h"

#include <string.h>

#include "sim/base/workers.h"
#include "study/scenario/scenario.h"

struct explainer {
    const struct result *result;
    struct explanation *explanation;
};

/* The members of a symmetry class have the same times, so the path needs the runs of none in particular. */
static bool find_path(const struct result *result, struct critical_path *path, struct arena *arena,
                      struct error *error)
{
    struct timeline timeline = *result->timeline;
    if (!timeline.runs && !result_replay_runs(result, NEW_ARRAY(arena, bool, result->graph->tasks.count),
                                              &timeline, arena, error))
        return false;
    *path = critical_path_of(result, &timeline, arena);
    path->runs = (int_list){0};
    return true;
}

/* The path is the item after the doublings. */
static bool run_item(void *context, int item, struct message *message, struct arena *arena,
                     struct error *error)
{
    const struct explainer *explainer = context;
    struct explanation *explanation = explainer->explanation;
    if (item == explanation->doublings.count) {
        *message = (struct message){&explanation->path, sizeof explanation->path};
        return find_path(explainer->result, &explanation->path, arena, error);
    }
    struct doubling *doubling = &explanation->doublings.items[item];
    *message = (struct message){&doubling->latency_s, sizeof doubling->latency_s};
    return doubling_replay(explainer->result, doubling, arena, error);
}

static bool replay_further(struct explainer *explainer, int worker_count, struct arena *arena,
                           struct error *error)
{
    struct explanation *explanation = explainer->explanation;
    const int count = explanation->doublings.count;
    const bool replays_path = explanation->has_path && !explainer->result->timeline->runs;
    const struct worker_batch batch = {count + replays_path, worker_count, explainer, run_item};
    const struct worker_result *results = workers_run(&batch, arena, error);
    if (!results)
        return false;
    for (int i = 0; i < count; i++)
        memcpy(&explanation->doublings.items[i].latency_s, results[i].message.bytes, sizeof(double));
    doublings_sort(explanation->doublings);
    if (replays_path)
        memcpy(&explanation->path, results[count].message.bytes, sizeof explanation->path);
    return replays_path || !explanation->has_path ||
           find_path(explainer->result, &explanation->path, arena, error);
}

bool result_explain(const struct request *request, struct result *result, struct arena *arena,
                    struct error *error)
{
    struct explanation *explanation = NEW(arena, struct explanation);
    explanation->energy =
        energy_of(result->problem->platform, result->designs, result->graph, result->timeline);
    if (result->evaluation) {
        explanation->missing_shapes = missing_shapes_of(result->evaluation->mapping, arena);
        missing_shapes_note(&explanation->missing_shapes, result->problem->platform, &explanation->notes,
                            arena);
    }
    for (int j = 0; result->problem->scenario && j < result->problem->scenario->job_count; j++) {
        const struct job *job = &result->problem->scenario->jobs.items[j];
        if (!job->mapping || (j > 0 && job->mapping == job[-1].mapping))
            continue;
        const struct missing_shapes shapes = missing_shapes_of(job->mapping, arena);
        missing_shapes_note(&shapes, result->problem->platform, &explanation->notes, arena);
    }
    if (!request->is_brief) {
        explanation->has_path = result_run_count(result) <= MOST_EXPLAINED_RUNS;
        explanation->doublings = doublings_of(result, arena);
        if (!replay_further(&(struct explainer){result, explanation}, (int)request->worker_count, arena,
                            error))
            return false;
    }
    result->explanation = explanation;
    return true;
}
