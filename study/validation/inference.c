/* Predicts copies of a network, each of which runs layer by layer on an accelerator of its own.
 *
 * The copies become the jobs of a scenario, so they slow each other only by the links that they share. How
 * much depends on which layers meet, and nothing keeps real copies in step. So one image of the first copy is
 * timed while the others repeat throughout, and the prediction is its mean over evenly spread phases. */
#include <inttypes.h>

#include "study/scenario/merged_graph.h"
#include "study/validation/layerwise.h"
#include "study/validation/runs.h"

enum { PHASE_TRIALS = 12 };

static const struct platform *platform_of(const struct run_setup *setup, const struct request *request,
                                          struct arena *arena, struct error *error)
{
    const struct setting *root =
        platform_translate(setup->platform_path, &request->platform_options, arena, error);
    const struct platform *platform =
        root ? platform_from_settings(root, request->overrides, arena, error) : NULL;
    if (!platform || setup->inference.copies <= platform->accelerator_count)
        return platform;
    error_set_at(error, setup->place,
                 "copies is %" PRId64 ", and each needs an accelerator of %s; write at most %d",
                 setup->inference.copies, platform->name, platform->accelerator_count);
    return NULL;
}

static bool add_copy(struct scenario *scenario, const struct workload *workload, struct place place,
                     struct arena *arena, struct error *error)
{
    const int copy = scenario->job_count++;
    const struct task_graph *graph = layerwise_graph(workload, scenario->platform, copy, arena, error);
    PUSH(arena, &scenario->jobs,
         (struct job){arena_printf(arena, "copy %d", copy + 1), place, .graph = graph,
                      .repeats = copy == 0 ? 1 : REPEAT_THROUGHOUT});
    return graph != NULL;
}

static bool time_first_copy(const struct lowered_jobs *lowered, double *mean_s, struct error *error)
{
    struct arena scratch = {0};
    bool ran = true;
    *mean_s = 0;
    for (int trial = 1; ran && trial <= PHASE_TRIALS; trial++) {
        struct merged_graph merged;
        arena_clear(&scratch);
        ran = merged_graph_replay(lowered, (struct merge_options){trial}, &merged, &scratch, error);
        *mean_s += ran ? merged_graph_job(&merged, 0).latency_s / PHASE_TRIALS : 0;
    }
    arena_free(&scratch);
    return ran;
}

bool inference_predict(const struct run_setup *setup, const struct request *request,
                       struct prediction *prediction, struct arena *arena, struct error *error)
{
    const struct inference_setup *inference = &setup->inference;
    const struct workload_options options = {.batch = 1, .dtype = inference->dtype};
    struct scenario scenario = {.platform = platform_of(setup, request, arena, error)};
    const struct workload *workload =
        scenario.platform ? workload_read(inference->workload_path, &options, arena, error) : NULL;
    if (!workload)
        return false;
    *prediction = (struct prediction){0};
    while (scenario.job_count < inference->copies)
        if (!add_copy(&scenario, workload, setup->place, arena, error))
            return false;
    struct lowered_jobs lowered;
    if (!jobs_lower(&scenario, request->search.replay, false, &lowered, arena, error))
        return false;
    prediction->step_s = lowered.alone_s[0];
    return inference->copies == 1 || time_first_copy(&lowered, &prediction->step_s, error);
}
