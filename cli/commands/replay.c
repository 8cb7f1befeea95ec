/* marsim replay: times a task graph or a trace, as it is and with every flow alone on its route. */
#include "cli/asked.h"
#include "cli/commands/present.h"
#include "sim/io/file.h"
#include "sim/tasks/json.h"

/* The check of outputs against inputs knows only the one rank's file that was named. */
static bool spares_traces(const struct call *call, enum option_id option, struct error *error)
{
    const char *path = argument_text(&call->arguments, option);
    return !path || !trace_file_recognise(path) ||
           FAIL(error, ERROR_INPUT, "%s %s would overwrite a Chakra trace; name another file",
                option_flag(option, call->arena), path);
}

/* Leaves `trace` NULL for a JSON graph. */
static const struct task_graph *read_operand(const struct call *call, const struct trace **trace,
                                             struct error *error)
{
    const char *path = call->arguments.operand;
    const struct trace_options options = {argument_text(&call->arguments, OPTION_ASTRA_SYSTEM),
                                          argument_text(&call->arguments, OPTION_ASTRA_GROUPS)};
    if (trace_recognise(path)) {
        if (!spares_traces(call, OPTION_TRACE, error) || !spares_traces(call, OPTION_HTML, error))
            return NULL;
        *trace = trace_read(path, &options, call->inputs.platform, call->arena, error);
        return *trace ? (*trace)->graph : NULL;
    }
    const struct task_graph *graph = task_graph_read(path, call->inputs.platform, call->arena, error);
    if (!graph || (!options.system_path && !options.groups_path))
        return graph;
    error_set(error, ERROR_INPUT, "%s is for Chakra traces, and %s is a task graph; leave it out",
              option_flag(options.system_path ? OPTION_ASTRA_SYSTEM : OPTION_ASTRA_GROUPS, call->arena),
              path);
    return NULL;
}

static bool run_replay(const struct call *call, struct error *error)
{
    const struct platform *platform = call->inputs.platform;
    const char *path = call->arguments.operand;
    const struct trace *trace = NULL;
    const struct task_graph *graph = read_operand(call, &trace, error);
    if (!graph)
        return false;
    struct replay_options options = asked_replay_options(&call->arguments);
    options.also_alone = true;
    options.keep_runs = trace || graph_run_count(graph) <= MOST_EXPLAINED_RUNS ||
                        argument_given(&call->arguments, OPTION_JSON); /* which lists every run */
    struct timeline timeline;
    if (!replay(graph, platform, &options, &timeline, call->arena, error))
        return false;
    const struct replayed replayed = {trace ? trace->name : file_stem(path, call->arena), platform, graph,
                                      &timeline, timeline.alone_s};
    return present_replay(call, &replayed, trace, error);
}

static const struct option_use options[] = {
    {OPTION_PLATFORM, .required = true},
    {OPTION_ASTRA_SYSTEM},
    {OPTION_ASTRA_GROUPS},
    {OPTION_TRACE},
    {OPTION_HTML},
    PLATFORM_OPTIONS,
    {OPTION_DETAIL},
    {OPTION_PLAIN},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_LAST},
};

static const char *const description[] = {
    "Replays TASKS, a JSON graph of compute, transfer and collective tasks, on SimGrid.",
    "Write one yourself, or have simulate --tasks write that of a mapping.",
    "TASKS may also be a Chakra trace: any rank's file, as PREFIX.0.et, or the PREFIX.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w alexnet -o best.cfg",
    "marsim simulate -p f1 -w alexnet -m best.cfg --tasks tasks.json",
    "marsim replay -p f1 --detail steps tasks.json",
    NULL,
};

const struct command replay_command = {
    .syntax = {"replay", options, .operand = "TASKS"},
    .summary = "time a task graph or a Chakra trace on a platform",
    .description = description,
    .examples = examples,
    .run = run_replay,
};
