/* The axes are the platforms, then the methods if points are searched, then each --vary. Whatever else
 * decides the figures is gathered on the way, for the fingerprint. */
#include "cli/sweep_request.h"

#include <stdlib.h>
#include <string.h>

#include "cli/asked.h"
#include "sim/io/file.h"
#include "sim/io/setting_json.h"
#include "study/scenario/merged_graph.h"
#include "study/shipped.h"

struct reader {
    const struct arguments *arguments;
    struct sweep_request *request;
    const struct scenario *scenario; /* or NULL */
    name_list more;                  /* for the fingerprint */
    const char *subject;             /* the name of the workload or the scenario */
    bool searches;
    struct arena *arena;
    struct error *error;
};

static bool read_shard(struct reader *reader)
{
    const char *text = argument_text(reader->arguments, OPTION_SHARD);
    reader->request->shard = (struct sweep_shard){1, 1};
    if (!text)
        return true;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    const long count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > MOST_SWEEP_POINTS)
        return FAIL(reader->error, ERROR_INPUT,
                    "--shard cannot be \"%s\"; write I/N with I from 1 to N, as in 1/4", text);
    reader->request->shard = (struct sweep_shard){(int)number, (int)count};
    return true;
}

/* Platforms go by their files' stems, which are the same on every machine, unless two share one. */
static bool read_platforms(struct reader *reader)
{
    struct arena *arena = reader->arena;
    const name_list typed = reader->arguments->values[OPTION_PLATFORM];
    const struct platform_options options = asked_platform_options(reader->arguments, arena);
    name_list stems = {0};
    struct table seen = {0};
    EACH (name, typed) {
        const char *path = shipped_resolve("platform", *name, arena, reader->error);
        const struct setting *root = path ? platform_translate(path, &options, arena, reader->error) : NULL;
        if (!root)
            return false;
        PUSH(arena, &reader->request->paths, path);
        PUSH(arena, &reader->request->problem.platforms, root);
        PUSH(arena, &stems, file_stem(path, arena));
        table_put_text(&seen, arena, file_stem(path, arena), 0);
    }
    PUSH(arena, &reader->request->sweep.axes,
         sweep_axis_of(PLATFORM_AXIS, seen.count == stems.count ? stems : typed, arena));
    return true;
}

/* Whether one of `texts` is "KEY=...". */
static bool states_key(name_list texts, const char *key)
{
    EACH (text, texts)
        if (strcspn(*text, "=") == strlen(key) && strncmp(*text, key, strlen(key)) == 0)
            return true;
    return false;
}

static bool read_workload(struct reader *reader)
{
    static const struct option_use uses[] = {WORKLOAD_OPTIONS};
    const struct arguments *arguments = reader->arguments;
    struct sweep_problem *problem = &reader->request->problem;
    struct arena *arena = reader->arena;
    for (const struct option_use *use = uses; use < uses + LENGTH(uses); use++) {
        const name_list values = arguments->values[use->option];
        PUSH(arena, &reader->more,
             arena_printf(arena, "%d %s", values.count, names_join(values, ",", arena)));
    }

    /* A reader refuses a batch where it cannot scale, so it must hear that there will be one. */
    struct workload_options options = asked_workload_options(arguments);
    if (states_key(arguments->values[OPTION_VARY], BATCH_AXIS))
        options.batch = 1;
    const char *path =
        shipped_resolve("workload", argument_text(arguments, OPTION_WORKLOAD), arena, reader->error);
    problem->workload = path ? workload_read(path, &options, arena, reader->error) : NULL;
    if (!problem->workload)
        return false;
    problem->until = options.until;
    PUSH(arena, &reader->request->paths, path);
    reader->subject = problem->workload->name;

    const char *mapping_path = argument_text(arguments, OPTION_MAPPING);
    reader->searches = !mapping_path;
    problem->mapping = mapping_path ? setting_read_file_or_json(mapping_path, arena, reader->error) : NULL;
    return !mapping_path || problem->mapping;
}

/* Settings where it has them, which takes in what it includes; otherwise its text. */
static const char *file_contents(const char *path, struct arena *arena)
{
    struct error ignored;
    const struct setting *root = setting_read_file(path, arena, &ignored);
    struct file_text text;
    if (root)
        return setting_format(root, arena);
    return file_read_text(path, &text, arena, &ignored) ? text.bytes : "";
}

static bool read_scenario(struct reader *reader)
{
    struct arena *arena = reader->arena;
    const struct scenario *scenario = sweep_scenario(&reader->request->problem, arena, reader->error);
    if (!scenario)
        return false;
    EACH (path, scenario->files) {
        PUSH(arena, &reader->request->paths, *path);
        PUSH(arena, &reader->more, file_contents(*path, arena));
    }
    EACH (tenant, scenario->tenants) /* its file may be no text */
        if (tenant->workload)
            PUSH(arena, &reader->more, setting_format(tenant->workload->settings, arena));
    reader->scenario = scenario;
    reader->subject = scenario->name;
    reader->searches = unmapped_job(scenario, 0) != NONE;
    return true;
}

static bool read_work(struct reader *reader)
{
    const char *path = argument_text(reader->arguments, OPTION_SCENARIO);
    reader->request->problem.scenario_path = path;
    reader->request->problem.resolve = shipped_resolve;
    return path ? read_scenario(reader) : read_workload(reader);
}

static bool refuse_search_options(const struct reader *reader)
{
    static const enum option_id options[] = {OPTION_METHOD, OPTION_SEED, OPTION_BUDGET, OPTION_TRAIN,
                                             OPTION_OBJECTIVE};
    for (int i = 0; i < LENGTH(options); i++)
        if (argument_given(reader->arguments, options[i]))
            return FAIL(reader->error, ERROR_INPUT,
                        "%s does nothing where every mapping is held; leave it out, or the mapping",
                        option_flag(options[i], reader->arena));
    return true;
}

static bool read_methods(struct reader *reader)
{
    struct sweep_request *request = reader->request;
    struct search_options search = request->problem.search;
    request->sweep.seeks_throughput = search_objective(&search)->is_steady;
    name_list methods = reader->arguments->values[OPTION_METHOD];
    if (methods.count == 0)
        PUSH(reader->arena, &methods, search_method_at(0)->name);
    EACH (method, methods) {
        search.method = *method;
        if (!(reader->scenario ? scenario_search_check(reader->scenario, &search, reader->error)
                               : search_check(request->problem.workload, &search, reader->error)))
            return false;
    }
    PUSH(reader->arena, &request->sweep.axes, sweep_axis_of(METHOD_AXIS, methods, reader->arena));
    return true;
}

static bool is_also_set(const struct reader *reader, const char *key)
{
    return strcmp(key, BATCH_AXIS) == 0 ? argument_given(reader->arguments, OPTION_BATCH)
                                        : states_key(reader->arguments->values[OPTION_SET], key);
}

static bool read_axes(struct reader *reader)
{
    const name_list texts = reader->arguments->values[OPTION_VARY];
    if (texts.count > MOST_SWEEP_AXES - 2)
        return FAIL(reader->error, ERROR_INPUT, "--vary: too many keys are varied; keep to %d",
                    MOST_SWEEP_AXES - 2);
    int64_t count = 1;
    for (int i = 0; i < texts.count && count <= MOST_SWEEP_POINTS; i++) { /* sweep_lay_out refuses more */
        struct sweep_axis axis;
        if (!sweep_axis_read(texts.items[i], &axis, reader->arena, reader->error))
            return false;
        if (sweep_find_axis(&reader->request->sweep, axis.key) != NONE)
            return FAIL(reader->error, ERROR_INPUT, "%s is varied twice; give all its values in one --vary",
                        axis.key);
        if (is_also_set(reader, axis.key))
            return FAIL(reader->error, ERROR_INPUT,
                        "%s is both set and varied; give its values in --vary alone", axis.key);
        PUSH(reader->arena, &reader->request->sweep.axes, axis);
        count *= axis.values.count;
    }
    return sweep_lay_out(&reader->request->sweep, (struct place){"--vary"}, reader->arena, reader->error);
}

bool sweep_request_read(const struct arguments *arguments, const char *version, struct sweep_request *request,
                        struct arena *arena, struct error *error)
{
    *request = (struct sweep_request){
        {.overrides = arguments->values[OPTION_SET], .search = asked_search_options(arguments)}};
    struct sweep *sweep = &request->sweep;
    struct reader reader = {arguments, request, .arena = arena, .error = error};
    PUSH(arena, &reader.more, version);
    if (!read_shard(&reader) || !read_platforms(&reader) || !read_work(&reader) ||
        !(reader.searches ? read_methods(&reader) : refuse_search_options(&reader)) || !read_axes(&reader) ||
        !sweep_check(&request->problem, sweep, error))
        return false;
    sweep->title = arena_printf(arena, "%s on %s, %s", reader.subject,
                                names_join(sweep->axes.items[0].values, ", ", arena),
                                reader.searches ? "searched at each point" : "with mappings held");
    sweep->fingerprint = sweep_fingerprint(&request->problem, sweep, reader.more, arena);
    return true;
}
