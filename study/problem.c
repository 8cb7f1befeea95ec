/* Reads a request's files. A name that was written in a file, as in an experiment, is looked for beside
 * it. */
#include "study/problem.h"

#include <stdlib.h>
#include <string.h>

#include "mapping/file/file.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"
#include "sim/tasks/json.h"
#include "study/scenario/scenario.h"

/* Leaves `*path` NULL where the key is not given. */
static bool find_file(const struct request *request, const char *key, const char **path,
                      struct problem *problem, struct arena *arena, struct error *error)
{
    const struct request_value *value = request_find(request, key);
    *path = value ? value->text : NULL;
    if (value && !request_document(request, value->text))
        *path = locate_file(value->key->shipped, value->text, value->place, arena, error);
    if (*path)
        PUSH(arena, &problem->files, *path);
    return !value || *path;
}

bool mapping_settings_train(const struct setting *root)
{
    const struct setting *mode = root ? setting_find(root, "mode") : NULL;
    return mode && mode->type == SETTING_TEXT && strcmp(mode->text, mode_names[MODE_TRAINING]) == 0;
}

static bool trains(const struct request *request, const struct problem *problem)
{
    return request->search.trains || mapping_settings_train(problem->mapping_settings);
}

/* The stack says which kernels a transformer has. */
static bool read_workload(const struct request *request, const char *path, struct problem *problem,
                          struct arena *arena, struct error *error)
{
    const struct stack *stack = problem->platform ? problem->platform->named_stack
                                : problem->platform_settings
                                    ? stack_read(problem->platform_settings, arena, error)
                                    : stack_none();
    if (!stack)
        return false;
    struct workload_options options = request->workload_options;
    options.is_trained = trains(request, problem);
    if (options.is_trained || stack->covers_inference)
        options.kernels = stack->kernels;
    problem->workload = workload_read(path, &options, arena, error);
    return problem->workload != NULL;
}

bool problem_read_files(const struct request *request, struct problem *problem, struct arena *arena,
                        struct error *error)
{
    const char *platform = NULL;
    const char *workload = NULL;
    const char *mapping = NULL;
    if ((!problem->platform_settings && !find_file(request, "platform", &platform, problem, arena, error)) ||
        (!problem->workload && !find_file(request, "workload", &workload, problem, arena, error)) ||
        (!problem->mapping_settings && !find_file(request, "mapping", &mapping, problem, arena, error)))
        return false;
    if (platform) {
        problem->platform_settings =
            request_document(request, platform)
                ? platform_complete(request_read_settings(request, platform, arena, error),
                                    &request->platform_options, arena, error)
                : platform_translate(platform, &request->platform_options, arena, error);
        if (!problem->platform_settings)
            return false;
    }
    if (mapping) {
        problem->mapping_settings = request_read_settings(request, mapping, arena, error);
        if (!problem->mapping_settings)
            return false;
    }
    return !workload || read_workload(request, workload, problem, arena, error);
}

/* The overrides that are meant for the scenario, or the others, which are the platform's. */
static name_list overrides_of(const struct request *request, bool for_scenario, struct arena *arena)
{
    name_list overrides = {0};
    EACH (override, request->overrides)
        if ((request->scenario && scenario_takes_override(*override)) == for_scenario)
            PUSH(arena, &overrides, *override);
    return overrides;
}

/* Groups follow from the bandwidths in the platform's file, so that they hold still while a sweep varies
 * those. */
static const struct platform *build_platform(const struct request *request, const struct setting *settings,
                                             struct arena *arena, struct error *error)
{
    const name_list overrides = overrides_of(request, false, arena);
    name_list of_layout = {0};
    EACH (override, overrides)
        if (!strstr(*override, ".bandwidth"))
            PUSH(arena, &of_layout, *override);
    struct platform *platform = platform_from_settings(settings, overrides, arena, error);
    const struct platform *layout = platform && request->conventions.keeps_sets_in_groups
                                        ? platform_from_settings(settings, of_layout, arena, error)
                                        : platform;
    if (!layout)
        return NULL;
    platform_set_conventions(platform, request->conventions, layout, arena);
    return platform;
}

bool problem_build(const struct request *request, struct problem *problem, struct arena *arena,
                   struct error *error)
{
    if (problem->platform_settings) {
        problem->platform = build_platform(request, problem->platform_settings, arena, error);
        if (!problem->platform)
            return false;
    }
    if (problem->platform)
        problem->platform = platform_with_stack(problem->platform, trains(request, problem), arena);
    const struct workload *read = problem->workload;
    const int64_t batch = request->workload_options.batch;
    if (!read || batch == 0 || batch == read->batch)
        return true;
    problem->workload = workload_at_batch(read, batch, arena, error);
    return problem->workload != NULL;
}

bool problem_for_training(const struct request *request, const struct problem *problem,
                          struct problem *training, struct arena *arena, struct error *error)
{
    struct request own = *request;
    own.search.trains = true;
    *training = (struct problem){.platform_settings = problem->platform_settings};
    return problem_read_files(&own, training, arena, error) && problem_build(&own, training, arena, error);
}

static bool read_scenario(const struct request *request, struct problem *problem, struct arena *arena,
                          struct error *error)
{
    problem->scenario =
        scenario_read(request->scenario, problem->platform, overrides_of(request, true, arena), arena, error);
    for (int f = 0; problem->scenario && f < problem->scenario->files.count; f++)
        PUSH(arena, &problem->files, problem->scenario->files.items[f]);
    return problem->scenario != NULL;
}

bool problem_read_work(const struct request *request, struct problem *problem, struct arena *arena,
                       struct error *error)
{
    const struct workload *workload = problem->workload;
    const char *pin = NULL;
    const char *start = NULL;
    if (request->scenario)
        return read_scenario(request, problem, arena, error);
    if (problem->mapping_settings) {
        problem->mapping =
            mapping_from_settings(problem->mapping_settings, workload, problem->platform, arena, error);
        return problem->mapping != NULL;
    }
    if (!find_file(request, "pin", &pin, problem, arena, error) ||
        !find_file(request, "start", &start, problem, arena, error))
        return false;
    const struct setting *root = pin ? request_read_settings(request, pin, arena, error) : NULL;
    problem->pins = root ? pins_from_settings(root, workload, problem->platform, arena, error) : NULL;
    if (pin && !problem->pins)
        return false;
    root = start ? request_read_settings(request, start, arena, error) : NULL;
    problem->start = root ? mapping_from_settings(root, workload, problem->platform, arena, error) : NULL;
    return !start || problem->start;
}

/* A rank is an accelerator's number, or its name. */
static bool find_rank(const struct platform *platform, const char *name, struct place place, int *rank,
                      struct error *error)
{
    const bool is_number = platform_find_node(platform, name) == NONE && !name[strspn(name, "0123456789")];
    if (is_number)
        *rank = (int)min_int64(strtoll(name, NULL, 10), INT_MAX);
    return (is_number || locate_node(platform, name, place, rank, error)) &&
           ((*name && *rank < platform->accelerator_count) ||
            FAIL_AT(error, place, "\"%s\" is no accelerator; name one, or write a number from 0 to %d", name,
                    platform->accelerator_count - 1));
}

static bool read_ranks(const struct request *request, struct problem *problem, struct arena *arena,
                       struct error *error)
{
    if (request->ranks.count == 0)
        return true;
    if (!request->trace_path && !request->html_path)
        return FAIL(
            error, ERROR_INPUT,
            OPTION("ranks") " does nothing without " OPTION("trace") " or " OPTION("html") "; add one");
    bool *is_shown = NEW_ARRAY(arena, bool, problem->platform->accelerator_count);
    problem->is_shown = is_shown;
    EACH (text, request->ranks) {
        const struct place place = {arena_printf(arena, OPTION("ranks") " %s", *text)};
        const bool is_numbers = **text && !(*text)[strspn(*text, "0123456789,-")];
        name_list names = {0};
        if (!names_expand(is_numbers ? arena_printf(arena, "[%s]", *text) : *text, place, &names, arena,
                          error))
            return false;
        EACH (name, names) {
            int rank = NONE;
            if (!find_rank(problem->platform, *name, place, &rank, error))
                return false;
            is_shown[rank] = true;
        }
    }
    return true;
}

bool problem_read(const struct request *request, struct problem *problem, struct arena *arena,
                  struct error *error)
{
    return problem_read_files(request, problem, arena, error) &&
           problem_build(request, problem, arena, error) && read_ranks(request, problem, arena, error) &&
           problem_read_work(request, problem, arena, error);
}

bool problem_read_tasks(const struct request *request, const char *path, struct problem *problem,
                        struct arena *arena, struct error *error)
{
    const struct trace_options *options = &request->trace_options;
    PUSH(arena, &problem->files, path);
    if (trace_recognise(path)) {
        problem->trace = trace_read(path, options, problem->platform, arena, error);
        problem->graph = problem->trace ? problem->trace->graph : NULL;
        return problem->graph != NULL;
    }
    problem->graph = task_graph_read(path, problem->platform, arena, error);
    if (!problem->graph || (!options->system_path && !options->groups_path))
        return problem->graph != NULL;
    return FAIL(error, ERROR_INPUT, "%s is for Chakra traces, and %s is a task graph; leave it out",
                options->system_path ? OPTION("astra_system") : OPTION("astra_groups"), path);
}

name_list problem_notes(const struct problem *problem, struct arena *arena)
{
    name_list notes = {0};
    if (problem->workload)
        notes_add_all(&notes, problem->workload->notes, arena);
    for (int j = 0; problem->scenario && j < problem->scenario->jobs.count; j++) {
        const struct job *job = &problem->scenario->jobs.items[j];
        EACH (note, job->notes)
            notes_add(&notes, arena, "Job %s: %s", job->name, *note);
    }
    if (problem->trace)
        notes_add_all(&notes, problem->trace->notes, arena);
    if (problem->platform)
        notes_add_all(&notes, problem->platform->notes, arena);
    return notes;
}

bool locate_node(const struct platform *platform, const char *name, struct place place, int *node,
                 struct error *error)
{
    *node = platform_find_node(platform, name);
    if (*node != NONE)
        return true;
    error_set_at(error, place, "%s has no node \"%s\"", platform->name, name);
    platform_suggest_node(platform, name, error);
    return false;
}
