/* marsim replay: times a task graph, once as it is and once with every flow alone on its route. */
#include "cli/report/replay.h"
#include "cli/commands/command.h"
#include "cli/commands/exports.h"
#include "sim/base/file.h"
#include "sim/base/workers.h"
#include "sim/tasks/json.h"

static bool run_replay(const struct call *call, struct error *error)
{
    const struct platform *platform = call->inputs.platform;
    const char *path = call->arguments.operand;
    const struct task_graph *graph = task_graph_read(path, platform, call->arena, error);
    if (!graph)
        return false;
    enum detail detail = (enum detail)argument_number(&call->arguments, OPTION_DETAIL, DETAIL_AUTO);
    const bool as_json = argument_given(&call->arguments, OPTION_JSON); /* which lists every run */
    const struct replay_options contended = {
        .detail = detail, .keep_runs = as_json || graph_run_count(graph) <= MOST_EXPLAINED_RUNS};
    const struct replay_options uncontended = {.detail = detail, .without_contention = true};
    struct timeline timeline;
    struct timeline alone;
    if (!replay(graph, platform, &contended, &timeline, call->arena, error) ||
        !replay(graph, platform, &uncontended, &alone, call->arena, error))
        return false;
    struct replayed replayed = {file_stem(path, call->arena), platform, graph, &timeline, alone.latency_s};
    struct explanation explanation;
    if (!explanation_of(&replayed, workers_available(), &explanation, call->arena, error) ||
        !exports_write(call, &replayed, error))
        return false;
    const struct outcome outcome = {platform, &timeline, alone.latency_s};
    if (as_json) {
        struct record root = record_create(call->arena);
        record_replay(root, graph, &outcome, &explanation);
        record_print(root, call->page);
    } else {
        report_replay(call->page, replayed.title, graph, &outcome, &explanation);
    }
    return true;
}

static const struct option_use options[] = {
    {OPTION_PLATFORM, .required = true},
    {OPTION_TRACE},
    {OPTION_HTML},
    {OPTION_SET, .repeats = true},
    {OPTION_DETAIL},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_END},
};

static const char *const description[] = {
    "Replays TASKS, a JSON graph of compute, transfer and collective tasks, on SimGrid.",
    "Write one yourself, or have simulate --tasks write that of a mapping.",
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
    .summary = "time a task graph on a platform",
    .description = description,
    .examples = examples,
    .run = run_replay,
};
