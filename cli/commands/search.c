/* marsim search: finds a mapping, and reports it as `simulate` would. */
#include <string.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "mapping/file/file.h"
#include "sim/io/file.h"
#include "sim/platform/file/built.h"
#include "sim/platform/file/override.h"
#include "sim/platform/file/write.h"
#include "study/report/views/result/result.h"
#include "study/scenario/lowered_jobs.h"

/* The whole report takes several more replays. Someone who pressed Ctrl-C does not want to wait for long
 * ones. */
static bool print_found(const struct call *call, struct result *result, struct error *error)
{
    enum { MOST_QUICK_RUNS = 15000 };
    if (!result->search->interrupted || result_maps_several(result) ||
        result->search->run_count <= MOST_QUICK_RUNS)
        return request_replay(&call->request, result, call->arena, error) &&
               call_print_result(call, result, error);
    view_search_alone(call->report, &call->request, result->search);
    call_print(call);
    return true;
}

static bool save_platform(const struct call *call, const struct result *result, struct error *error)
{
    const struct problem *problem = result->problem;
    const char *path = call->request.saved_platform;
    const struct setting *changed =
        overrides_apply(problem->platform_settings, call->request.overrides, call->arena, error);
    struct lowered_jobs lowered;
    if (!changed || (problem->scenario &&
                     !jobs_lower(problem->scenario, result->replay, true, &lowered, call->arena, error)))
        return false;
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, call->arena);
    const struct setting *moved = platform_settings_for(changed, path, call->arena);
    EACH (child, moved->children)
        setting_add_copy(root, (*child)->name, *child, call->arena);
    built_write(root, problem->platform,
                problem->scenario ? lowered.designs
                                  : mapping_built_designs(result->search->mapping, call->arena),
                call->arena);
    const char *text = setting_format(root, call->arena);
    return file_replace(path, text, (int64_t)strlen(text), error);
}

static bool save_found(const struct call *call, const struct result *result, struct error *error)
{
    const char *path = call->request.output;
    const bool is_saved =
        !path || (result_maps_several(result) ? scenario_write(result->problem->scenario, path, error)
                                              : mapping_write(result->search->mapping, path, error));
    return (!call->request.saved_platform || save_platform(call, result, error)) && is_saved;
}

static bool run_search(struct call *call, struct error *error)
{
    struct request *request = &call->request;
    struct problem problem;
    if (!call_read_problem(call, &problem, error) || !request_check_search(request, &problem, error))
        return false;
    struct progress_line line;
    struct result result;
    request->search.monitor = progress_start(call, &line, interrupt_catch());
    const bool is_found = request_search(request, &problem, &result, call->arena, error);
    progress_end(&line);
    if (!is_found)
        return false;

    /* The file and the report are two copies of long work. That one fails is no reason to lose the other. */
    struct error unsaved;
    const bool is_saved = save_found(call, &result, &unsaved);
    interrupt_release();
    const bool is_printed = print_found(call, &result, error);
    if (!is_saved)
        *error = unsaved;
    return is_saved && is_printed;
}

static const struct option_use options[] = {
    {"platform", .is_required = true},
    {"workload", .is_required = true},
    {"scenario"},
    {"offsets"},
    {"output"},
    {"save_platform"},
    {.groups = KEYS_METHOD | KEYS_GOAL},
    {"jobs"},
    {"trace"},
    {"html"},
    {"ranks"},
    {"missing_shapes"},
    {.groups = KEYS_PLATFORM},
    {.groups = KEYS_WORKLOAD | KEYS_MODEL | KEYS_REPLAY},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Chooses the accelerators, the design and the cut of every layer, for the least latency.",
    "Candidates are ranked by an estimate, and the leaders are replayed on SimGrid.",
    "Ctrl-C ends the search early: the best mapping so far is printed and saved.",
    "Under a limit on cost, area or power, or with --objective cost, it also chooses what to build.",
    "With -s, in place of -w, it maps the jobs that have no mapping; -o saves several as a scenario.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w resnet34",
    "marsim search -p f1 -w vgg16 --seed 7 -j 2 -o best.cfg",
    "marsim search -p pcie -w alexnet --train --batch 64",
    "marsim search -p f1 -w alexnet --method baseline --batch 4 --json",
    NULL,
};

const struct command search_command = {
    .syntax = {"search", options},
    .summary = "find a fast mapping of a workload on a platform",
    .description = description,
    .examples = examples,
    .run = run_search,
};
