/* marsim sweep: each point still to do is one job of a batch of workers. A job answers with the point's line
 * of the results file, and the report is made from those lines, whether they are fresh or were read back. */
#include "cli/commands/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/interrupt.h"
#include "cli/report/plot.h"
#include "cli/report/progress.h"
#include "cli/report/sweep_file.h"
#include "cli/shipped.h"
#include "cli/study/ensemble.h"
#include "cli/study/sweep_problem.h"
#include "sim/base/file.h"
#include "sim/base/number.h"
#include "sim/base/quantity.h"
#include "sim/base/setting_json.h"
#include "sim/base/workers.h"

struct sweeping {
    const struct call *call;
    struct sweep_problem problem;
    struct sweep sweep;
    name_list paths;     /* of the files read */
    name_list more;      /* for the fingerprint */
    const char *subject; /* the name of the workload or the scenario */
    bool searches;
    struct sweep_shard shard;
    struct sweep_file file;
    int_list to_do;
    int done_count; /* of those */
    time_t started;
    struct progress progress;
    const volatile sig_atomic_t *stop;
    bool failed;
    struct arena *arena;
    struct error *error;
};

bool sweep_outputs_read(const struct call *call, name_list inputs, struct sweep_outputs *outputs,
                        struct error *error)
{
    const struct arguments *arguments = &call->arguments;
    *outputs =
        (struct sweep_outputs){argument_given(arguments, OPTION_JSON), argument_text(arguments, OPTION_CSV),
                               argument_text(arguments, OPTION_PLOT), NAN};
    const char *target = argument_text(arguments, OPTION_TARGET);
    if (target &&
        !quantity_parse(target, QUANTITY_TIME, "--target", (struct place){0}, &outputs->target_s, error))
        return false;
    return outputs_check(arguments, inputs, call->arena, error) &&
           (!outputs->plot_path || plot_check_path(outputs->plot_path, error));
}

static bool read_shard(struct sweeping *sweeping)
{
    const char *text = argument_text(&sweeping->call->arguments, OPTION_SHARD);
    sweeping->shard = (struct sweep_shard){1, 1};
    if (!text)
        return true;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    const long count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > MAX_SWEEP_POINTS)
        return FAIL(sweeping->error, ERROR_INPUT,
                    "--shard cannot be \"%s\"; write I/N with I from 1 to N, as in 1/4", text);
    sweeping->shard = (struct sweep_shard){(int)number, (int)count};
    return true;
}

/* Platforms go by their files' stems, which are the same on every machine, unless two share one. */
static bool read_platforms(struct sweeping *sweeping)
{
    struct arena *arena = sweeping->arena;
    const name_list typed = sweeping->call->arguments.values[OPTION_PLATFORM];
    name_list stems = {0};
    struct table seen = {0};
    EACH (name, typed) {
        const char *path = shipped_resolve("platform", *name, arena, sweeping->error);
        const struct setting *root =
            path ? inputs_platform_settings(&sweeping->call->arguments, path, arena, sweeping->error) : NULL;
        if (!root)
            return false;
        PUSH(arena, &sweeping->paths, path);
        PUSH(arena, &sweeping->problem.platforms, root);
        PUSH(arena, &stems, file_stem(path, arena));
        table_put_text(&seen, arena, file_stem(path, arena), 0);
    }
    PUSH(arena, &sweeping->sweep.axes,
         sweep_axis_of(PLATFORM_AXIS, seen.count == stems.count ? stems : typed, arena));
    return true;
}

static bool read_workload(struct sweeping *sweeping)
{
    static const struct option_use uses[] = {WORKLOAD_OPTIONS};
    const struct arguments *arguments = &sweeping->call->arguments;
    struct arguments own = {.values[OPTION_WORKLOAD] = arguments->values[OPTION_WORKLOAD]};
    for (const struct option_use *use = uses; use < uses + LENGTH(uses); use++) {
        own.values[use->option] = arguments->values[use->option];
        own.numbers[use->option] = arguments->numbers[use->option];
        PUSH(sweeping->arena, &sweeping->more,
             arena_printf(sweeping->arena, "%d %s", own.values[use->option].count,
                          names_join(own.values[use->option], ",", sweeping->arena)));
    }
    /* A reader refuses a batch where it cannot scale, so it must hear that there will be one. */
    EACH (text, arguments->values[OPTION_VARY])
        if (strncmp(*text, BATCH_AXIS "=", strlen(BATCH_AXIS "=")) == 0) {
            own.values[OPTION_BATCH] = (name_list){text, 1};
            own.numbers[OPTION_BATCH] = 1;
        }
    struct inputs inputs;
    if (!inputs_read(&own, &inputs, sweeping->arena, sweeping->error))
        return false;
    sweeping->problem.workload = inputs.workload;
    sweeping->problem.until = argument_text(arguments, OPTION_UNTIL);
    PUSH(sweeping->arena, &sweeping->paths, inputs.workload->file);
    const char *mapping_path = argument_text(arguments, OPTION_MAPPING);
    if (mapping_path) {
        PUSH(sweeping->arena, &sweeping->paths, mapping_path);
        sweeping->problem.mapping = setting_read_file_or_json(mapping_path, sweeping->arena, sweeping->error);
    }
    sweeping->subject = inputs.workload->name;
    sweeping->searches = !mapping_path;
    return !mapping_path || sweeping->problem.mapping;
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

static bool read_scenario(struct sweeping *sweeping)
{
    struct arena *arena = sweeping->arena;
    const struct scenario *scenario = sweep_scenario(&sweeping->problem, arena, sweeping->error);
    if (!scenario)
        return false;
    EACH (path, scenario->files) {
        PUSH(arena, &sweeping->paths, *path);
        PUSH(arena, &sweeping->more, file_contents(*path, arena));
    }
    EACH (tenant, scenario->tenants) /* its file may be no text */
        if (tenant->workload)
            PUSH(arena, &sweeping->more, setting_format(tenant->workload->settings, arena));
    sweeping->subject = scenario->name;
    sweeping->searches = unmapped_job(scenario, 0) != NONE;
    return true;
}

static bool read_work(struct sweeping *sweeping)
{
    const char *path = argument_text(&sweeping->call->arguments, OPTION_SCENARIO);
    sweeping->problem.scenario_path = path;
    sweeping->problem.resolve = shipped_resolve;
    return path ? read_scenario(sweeping) : read_workload(sweeping);
}

static bool read_search(struct sweeping *sweeping)
{
    static const enum option_id options[] = {OPTION_METHOD, OPTION_SEED, OPTION_BUDGET, OPTION_TRAIN,
                                             OPTION_OBJECTIVE};
    const struct arguments *arguments = &sweeping->call->arguments;
    for (int i = 0; i < LENGTH(options) && !sweeping->searches; i++)
        if (argument_given(arguments, options[i]))
            return FAIL(sweeping->error, ERROR_INPUT,
                        "%s does nothing where every mapping is held; leave it out, or the mapping",
                        option_flag(options[i], sweeping->arena));
    const struct search_options search = {
        .seed = (uint64_t)argument_number(arguments, OPTION_SEED, 1),
        .budget = argument_number(arguments, OPTION_BUDGET, 0),
        .detail = (enum detail)argument_number(arguments, OPTION_DETAIL, DETAIL_AUTO),
        .is_plain = argument_given(arguments, OPTION_PLAIN),
        .trains = argument_given(arguments, OPTION_TRAIN),
        .objective = (enum objective)argument_number(arguments, OPTION_OBJECTIVE, OBJECTIVE_LATENCY),
    };
    sweeping->problem.search = search;
    if (sweeping->problem.scenario_path && search.objective != OBJECTIVE_LATENCY)
        return FAIL(sweeping->error, ERROR_INPUT, "a scenario is swept for latency; leave out --objective");
    sweeping->sweep.seeks_throughput = !search.trains && search.objective == OBJECTIVE_THROUGHPUT;
    name_list methods = arguments->values[OPTION_METHOD];
    if (methods.count == 0)
        PUSH(sweeping->arena, &methods, search_method_name(0));
    if (sweeping->searches)
        PUSH(sweeping->arena, &sweeping->sweep.axes, sweep_axis_of(METHOD_AXIS, methods, sweeping->arena));
    return true;
}

static bool read_axes(struct sweeping *sweeping)
{
    const name_list texts = sweeping->call->arguments.values[OPTION_VARY];
    if (texts.count > MAX_SWEEP_AXES - 2)
        return FAIL(sweeping->error, ERROR_INPUT, "too many keys are varied; keep to %d", MAX_SWEEP_AXES - 2);
    EACH (text, texts) {
        struct sweep_axis axis;
        if (!sweep_axis_read(*text, &axis, sweeping->arena, sweeping->error))
            return false;
        if (sweep_find_axis(&sweeping->sweep, axis.key) != NONE)
            return FAIL(sweeping->error, ERROR_INPUT, "%s is varied twice; give all its values in one --vary",
                        axis.key);
        PUSH(sweeping->arena, &sweeping->sweep.axes, axis);
    }
    return sweep_lay_out(&sweeping->sweep, sweeping->arena, sweeping->error);
}

static bool read_sweep(struct sweeping *sweeping)
{
    struct sweep_problem *problem = &sweeping->problem;
    struct sweep *sweep = &sweeping->sweep;
    struct arena *arena = sweeping->arena;
    problem->overrides = sweeping->call->arguments.values[OPTION_SET];
    PUSH(arena, &sweeping->more, MARSIM_VERSION);
    if (!read_shard(sweeping) || !read_platforms(sweeping) || !read_work(sweeping) ||
        !read_search(sweeping) || !read_axes(sweeping) || !sweep_check(problem, sweep, sweeping->error))
        return false;
    sweep->title = arena_printf(arena, "%s on %s, %s", sweeping->subject,
                                names_join(sweep->axes.items[0].values, ", ", arena),
                                sweeping->searches ? "searched at each point" : "with mappings held");
    sweep->fingerprint = sweep_fingerprint(problem, sweep, sweeping->more, arena);
    return true;
}

static bool run_point(void *context, int job, struct parcel *parcel, struct arena *arena, struct error *error)
{
    const struct sweeping *sweeping = context;
    const int index = sweeping->to_do.items[job];
    struct sweep_point point;
    if (!sweep_measure(&sweeping->problem, &sweeping->sweep, index, &point, arena, error))
        return false;
    const char *line = sweep_line(&point, index, arena);
    *parcel = (struct parcel){line, (int64_t)strlen(line) + 1};
    return true;
}

static bool keep_point(struct sweeping *sweeping, int job, const struct job_result *result)
{
    if (result->error) {
        *sweeping->error = *result->error;
        error_prepend(sweeping->error, "at point %d: ", sweeping->to_do.items[job]);
        return false;
    }
    if (!sweep_take_line(&sweeping->sweep, sweeping->shard, result->parcel.bytes, sweeping->arena))
        return FAIL(sweeping->error, ERROR_SYSTEM, "point %d has no finite latency; please report this",
                    sweeping->to_do.items[job]);
    sweeping->done_count++;
    return sweep_file_append(&sweeping->file, result->parcel.bytes, sweeping->error);
}

/* The signal that stops a sweep may reach its replays too; that they fail then is no fault. */
static bool note_finished(void *context, int job, const struct job_result *result)
{
    struct sweeping *sweeping = context;
    sweeping->failed = !(result->error && *sweeping->stop) && !keep_point(sweeping, job, result);
    return !sweeping->failed;
}

static bool show_progress(void *context)
{
    struct sweeping *sweeping = context;
    const int done = sweeping->done_count;
    const int total = sweeping->to_do.count;
    const int64_t spent_s = time(NULL) - sweeping->started;
    const int64_t left_s = spent_s * (total - done) / max_int64(done, 1);
    if (done == 0 || spent_s < 2) /* too early to say */
        progress_show(&sweeping->progress, "Sweeping: %d of %d points", done, total);
    else
        progress_show(&sweeping->progress, "Sweeping: %d of %d points, about %d:%02d left", done, total,
                      (int)(left_s / 60), (int)(left_s % 60));
    return *sweeping->stop;
}

static bool run_points(struct sweeping *sweeping)
{
    const struct sweep_shard shard = sweeping->shard;
    for (int index = 0; index < sweeping->sweep.point_count; index++)
        if (sweep_shard_of(index, shard.count) == shard.number && !sweeping->sweep.points[index].is_done)
            PUSH(sweeping->arena, &sweeping->to_do, index);
    const int workers = (int)argument_number(&sweeping->call->arguments, OPTION_JOBS, workers_available());
    sweeping->problem.search.worker_count = (int)max_int64(1, workers / max_int64(1, sweeping->to_do.count));
    sweeping->stop = interrupt_catch();
    sweeping->progress = progress_start();
    sweeping->started = time(NULL);
    const struct job_batch batch = {sweeping->to_do.count, workers,      sweeping, run_point,
                                    note_finished,         show_progress};
    const bool ran = workers_run(&batch, sweeping->arena, sweeping->error) != NULL;
    progress_end(&sweeping->progress);
    return ran && !sweeping->failed;
}

static bool run_sweep(const struct call *call, struct error *error)
{
    struct sweeping sweeping = {call, .arena = call->arena, .error = error};
    struct sweep_outputs outputs;
    if (!read_sweep(&sweeping) || !sweep_outputs_read(call, sweeping.paths, &outputs, error))
        return false;
    /* Once the results file exists, the other outputs can be told from it under any spelling. */
    const char *path = argument_text(&call->arguments, OPTION_RESULTS);
    struct arguments others = call->arguments;
    others.values[OPTION_RESULTS].count = 0;
    const bool ran = (!path || sweep_file_open(&sweeping.file, path, &sweeping.sweep, sweeping.shard,
                                               call->arena, error)) &&
                     outputs_check(&others, call->arguments.values[OPTION_RESULTS], call->arena, error) &&
                     run_points(&sweeping);
    sweep_file_close(&sweeping.file);
    if (!ran || !report_sweep(call->page, &sweeping.sweep, &outputs, error))
        return false;
    if (sweeping.done_count < sweeping.to_do.count && !outputs.as_json)
        page_line(call->page, "Interrupted. %s",
                  path ? "The same command resumes." : "With -o FILE, a sweep can be resumed.");
    return true;
}

static const struct option_use options[] = {
    {OPTION_PLATFORM, .required = true, .repeats = true},
    {OPTION_WORKLOAD, .required = true, .replaced_by = OPTION_SCENARIO},
    {OPTION_MAPPING, .replaced_by = OPTION_SCENARIO},
    {OPTION_SCENARIO},
    {OPTION_VARY, .repeats = true},
    {OPTION_RESULTS},
    {OPTION_SHARD},
    {OPTION_TARGET},
    {OPTION_CSV},
    {OPTION_PLOT},
    {OPTION_METHOD, .repeats = true},
    {OPTION_SEED},
    {OPTION_BUDGET},
    {OPTION_TRAIN},
    {OPTION_OBJECTIVE},
    {OPTION_JOBS},
    PLATFORM_OPTIONS,
    WORKLOAD_OPTIONS,
    {OPTION_DETAIL},
    {OPTION_PLAIN},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_END},
};

static const char *const description[] = {
    "Times every combination of the values given: of the batch, or of any key that --set takes.",
    "With -m the mapping is held; without, each point is searched afresh.",
    "VALUES is a list, as 1Gbps,8Gbps, or a range: 1Gbps..64Gbps:7, or 1Gbps..64Gbps:7log.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w alexnet -o best.cfg",
    "marsim sweep -p f1 -w alexnet -m best.cfg --vary link.bandwidth=1Gbps..64Gbps:7log --plot links.svg",
    "marsim sweep -p f1 -w alexnet --budget 50 --vary batch=1,4 -o batches.jsonl --csv batches.csv",
    NULL,
};

const struct command sweep_command = {
    .syntax = {"sweep", options},
    .summary = "repeat a simulation or a search over values of parameters",
    .description = description,
    .examples = examples,
    .run = run_sweep,
    .reads_own_inputs = true,
};
