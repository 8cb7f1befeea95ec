/* Solves a request. A mapping that a search finds is then evaluated as one from a file would be, so what is
 * reported is what the saved mapping gives. Only the checker is skipped, if the search ran it on this
 * platform. */
#include "study/result.h"

#include "study/allocation/allocation.h"
#include "study/analysis/explanation.h"
#include "study/scenario/scenario.h"

static struct search_options search_options_of(const struct request *request, const struct problem *problem)
{
    struct search_options options = request->search;
    options.pins = problem->pins;
    options.start = problem->start;
    options.worker_count = (int)request->worker_count;
    return options;
}

bool problem_needs_search(const struct problem *problem)
{
    return problem->scenario ? scenario_unmapped_job(problem->scenario, 0) != NONE
                             : problem->workload && !problem->mapping_settings && !problem->mapping;
}

bool request_check_search(const struct request *request, const struct problem *problem, struct error *error)
{
    const struct search_options options = search_options_of(request, problem);
    if (allocation_is_needed(problem, &options))
        return allocation_check(problem, &options, error);
    return problem->scenario ? scenario_search_check(problem->scenario, &options, error)
                             : search_check(problem->workload, &options, error);
}

bool request_search(const struct request *request, const struct problem *problem, struct result *result,
                    struct arena *arena, struct error *error)
{
    *result = (struct result){problem, metrics_unknown(), .replay = request->search.replay};
    if (!problem_needs_search(problem))
        return true;
    const struct search_options options = search_options_of(request, problem);
    if (allocation_is_needed(problem, &options)) {
        struct allocation_result *allocation = NEW(arena, struct allocation_result);
        result->allocation = allocation;
        result->search = &allocation->search;
        return allocation_search(problem, &options, (int)request->offset_count, allocation, arena, error);
    }
    struct search_result *found = NEW(arena, struct search_result);
    result->search = found;
    return problem->scenario
               ? scenario_search(problem->scenario, &options, (int)request->offset_count, found, arena, error)
               : search_run(problem->workload, problem->platform, &options, found, arena, error) &&
                     limits_check_met(&options.limits, &found->metrics, error);
}

static bool evaluate_mapping(const struct request *request, struct result *result, struct arena *arena,
                             struct error *error)
{
    const struct mapping *mapping = result->search ? result->search->mapping : result->problem->mapping;
    const bool is_steady = search_objective(&request->search)->is_steady;
    const unsigned steps = EVALUATE_ALL & ~(result->search && !result->allocation ? EVALUATE_CHECK : 0U) &
                           ~(request->is_brief ? EVALUATE_FURTHER : 0U);
    const struct evaluation_options options = {steps | (is_steady ? EVALUATE_STEADY : 0), result->replay};
    struct evaluation *evaluation = NEW(arena, struct evaluation);
    if (!mapping_evaluate(mapping, &options, evaluation, arena, error))
        return false;
    result->evaluation = evaluation;
    result->metrics = evaluation->metrics;
    const struct own_figures *own = result->search ? &result->search->own : NULL;
    if (own && own->step_count > 0) {
        result->metrics.own_latency_s = own->steps_s[own->step_count - 1];
        result->metrics.own_energy_j = own->energy_j;
    }
    result->graph = evaluation->lowered->graph;
    result->timeline = &evaluation->timeline;
    result->designs = mapping_built_designs(mapping, arena);
    result->memory = evaluation->memory;
    return true;
}

/* The runs are kept where the report lists them: a trace's ranks, the last tasks to end, and all in JSON. */
static bool replay_graph(const struct request *request, struct result *result, struct arena *arena,
                         struct error *error)
{
    const struct problem *problem = result->problem;
    struct replay_options options = result->replay;
    options.also_alone = !request->is_brief;
    options.keep_runs =
        problem->trace || request->wants_json || graph_run_count(problem->graph) <= MOST_EXPLAINED_RUNS;
    struct timeline *timeline = NEW(arena, struct timeline);
    if (!replay(problem->graph, problem->platform, &options, timeline, arena, error))
        return false;
    result->graph = problem->graph;
    result->timeline = timeline;
    metrics_add_replay(&result->metrics, problem->platform, NULL, NULL, problem->graph, timeline);
    return true;
}

bool request_replay(const struct request *request, struct result *result, struct arena *arena,
                    struct error *error)
{
    const struct problem *problem = result->problem;
    if (!(problem->scenario ? scenario_simulate
          : problem->graph  ? replay_graph
                            : evaluate_mapping)(request, result, arena, error))
        return false;
    result->replay.detail = result->timeline->detail;
    return true;
}

bool request_solve(const struct request *request, const struct problem *problem, struct result *result,
                   struct arena *arena, struct error *error)
{
    return request_search(request, problem, result, arena, error) &&
           request_replay(request, result, arena, error);
}

bool result_maps_several(const struct result *result)
{
    return result->allocation && result->allocation->jobs.count > 1;
}

int64_t result_run_count(const struct result *result)
{
    return result->timeline->runs ? result->timeline->run_count : graph_run_count(result->graph);
}

bool result_replay_runs(const struct result *result, const bool *needed_tasks, struct timeline *timeline,
                        struct arena *arena, struct error *error)
{
    struct replay_options options = result->replay;
    options.keep_runs = true;
    options.needed_tasks = needed_tasks;
    return replay(result->graph, result->problem->platform, &options, timeline, arena, error);
}
