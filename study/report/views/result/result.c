/* The answer comes first, with the figures that say how good it is. Then comes what was replayed, and last
 * where the time went. Every table has a limit on its lines and its width, which together make one screen. */
#include <inttypes.h>

#include "sim/io/file.h"
#include "sim/io/quantity.h"
#include "study/allocation/allocation.h"
#include "study/analysis/explanation.h"
#include "study/printable.h"
#include "study/report/views/basis.h"
#include "study/report/views/describe/workload.h"
#include "study/report/views/metrics.h"
#include "study/report/views/result/parts.h"
#include "study/scenario/scenario.h"

const char *result_name(const struct result *result, struct arena *arena)
{
    const struct problem *problem = result->problem;
    if (problem->scenario)
        return problem->scenario->name;
    if (problem->graph)
        return problem->trace ? problem->trace->name : file_stem(problem->graph->file, arena);
    return arena_printf(arena, "%s on %s", problem->workload->name, problem->platform->name);
}

static void view_mapping_heading(struct report *report, const struct request *request,
                                 const struct result *result)
{
    struct arena *arena = report->arena;
    const struct mapping *mapping = result->evaluation->mapping;
    const struct workload *workload = mapping->workload;
    const struct search_result *search = result->search;
    record_workload_heading(report->data, workload);
    record_text(report->data, "mode", NULL, mode_names[mapping->run_settings.mode]);
    record_integer(report->data, "microbatches", NULL, mapping->run_settings.microbatches);
    record_integer(report->data, "stages", NULL, result->evaluation->staging->stages.count);
    report_line(report, "%s (%s, batch %" PRId64 ") on %s%s", text_clip(workload->name, NAME_WIDTH, arena),
                workload->dtype->name, workload->batch, text_clip(mapping->platform->name, NAME_WIDTH, arena),
                search ? arena_printf(arena, ", mapped by %s with seed %" PRId64, search->method,
                                      request->search.seed)
                       : "");
    if (search && mapping->run_settings.mode == MODE_TRAINING && workload->batch == 1)
        report_line(report, "%s",
                    request_spell("A batch of 1 cannot be cut among data ranks or micro-batches; " OPTION(
                                      "batch") " gives a step's whole batch.",
                                  arena));
    if (search && search->interrupted)
        report_line(report, "The search was interrupted: this is the best mapping so far.");
}

static void view_scenario_heading(struct report *report, const struct result *result)
{
    struct arena *arena = report->arena;
    const struct scenario *scenario = result->problem->scenario;
    const struct search_result *search = result->search;
    record_text(report->data, "scenario", NULL, scenario->name);
    report_line(report, "%s (%s) on %s", text_clip(scenario->name, NAME_WIDTH, arena),
                text_counted(scenario->job_count, "job", arena),
                text_clip(scenario->platform->name, NAME_WIDTH, arena));
    if (result_maps_several(result))
        report_line(report, "%s were mapped together by %s, from %s%s.",
                    text_counted(result->allocation->jobs.count, "job", arena), search->method,
                    text_counted(search->simulations, "simulation", arena),
                    search->interrupted ? " before it was interrupted" : "");
    EACH (job, scenario->jobs) {
        if (!search || result_maps_several(result) || job->mapping != search->mapping)
            continue;
        record_text(report->data, "job", NULL, job->name);
        report_line(report, "Job %s was mapped by %s, from %s%s.", text_clip(job->name, NAME_WIDTH, arena),
                    search->method, text_counted(search->simulations, "simulation", arena),
                    search->interrupted ? " before it was interrupted" : "");
    }
}

static void record_replay(struct record *data, const struct result *result)
{
    const struct timeline *timeline = result->timeline;
    record_text(data, "platform", NULL, result->problem->platform->name);
    record_result_metrics(data, &result->metrics);
    record_text(data, "detail", NULL, detail_names[timeline->detail]);
    struct record *shortcuts = record_object(data, "shortcuts");
    record_bool(shortcuts, "closed_form", timeline->shortcuts.lone_flows > 0);
    record_bool(shortcuts, "chains", timeline->shortcuts.merged_runs > 0);
    record_bool(shortcuts, "twins", timeline->shortcuts.used_symmetry);
    record_bool(shortcuts, "split", timeline->shortcuts.was_split);
    record_bool(shortcuts, "repeats", timeline->shortcuts.repeated_flows > 0);
    record_bool(shortcuts, "whole_update", timeline->shortcuts.updated_whole);
}

/* A mapping that was searched in the short form is shown by that form alone. */
static void view_chosen_mapping(struct report *report, const struct result *result)
{
    const struct parallel *parallel = result->evaluation ? parallel_of(result->evaluation->mapping) : NULL;
    if (parallel) {
        report_blank_line(report);
        report_line(report, "Plan: %s", parallel_text(parallel, report->arena));
        const int offered = result->problem->platform->accelerator_count;
        if (parallel_rank_count(parallel) < offered)
            report_line(report, "It uses %s of the %s accelerators.",
                        count_text(parallel_rank_count(parallel)).text, count_text(offered).text);
    }
    if (result->search ? !parallel : result->evaluation != NULL)
        view_mapping(report, result->search ? result->search->mapping : result->evaluation->mapping);
}

void view_result(struct report *report, const struct request *request, const struct result *result)
{
    const struct problem *problem = result->problem;
    if (problem->scenario)
        view_scenario_heading(report, result);
    else if (problem->graph)
        report_line(report, "%s on %s: %s", result_name(result, report->arena), problem->platform->name,
                    text_counted(graph_run_count(problem->graph), "task", report->arena));
    else
        view_mapping_heading(report, request, result);
    const struct basis basis = basis_of(result, report->arena);
    view_basis(report, &basis);
    record_replay(report->data, result);
    view_summary(report, request, result);
    if (result->scenario)
        view_jobs(report, result);
    if (result->search)
        view_search(report, request, result->search);
    if (result->allocation)
        view_allocation(report, result);
    if (!result_maps_several(result))
        view_chosen_mapping(report, result);
    if (problem->graph && result->timeline->runs)
        view_tasks(report, result);
    view_usage(report, result);
    report_notes(report, problem_notes(problem, report->arena));
    if (result->explanation)
        report_notes(report, result->explanation->notes);
}
