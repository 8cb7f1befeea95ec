/* marsim replay: times a task graph or a trace. */
#include "cli/command.h"

/* outputs_check knows only the one rank's file that was named, and not those of the other ranks. */
static bool check_traces_spared(const struct request *request, struct error *error)
{
    EACH (value, request->values)
        if (value->key->file == FILE_WRITTEN && trace_file_recognise(value->text))
            return FAIL(error, ERROR_INPUT,
                        OPTION("%s") " %s would overwrite a Chakra trace; name another file",
                        value->key->name, value->text);
    return true;
}

static bool run_replay(struct call *call, struct error *error)
{
    const char *path = call_operand(call);
    struct problem problem;
    struct result result;
    return call_read_problem(call, &problem, error) &&
           (!trace_recognise(path) || check_traces_spared(&call->request, error)) &&
           problem_read_tasks(&call->request, path, &problem, call->arena, error) &&
           request_solve(&call->request, &problem, &result, call->arena, error) &&
           call_print_result(call, &result, error);
}

static const struct option_use options[] = {
    {"platform", .is_required = true},
    {.groups = KEYS_TRACE},
    {"trace"},
    {"html"},
    {"ranks"},
    {"brief"},
    {.groups = KEYS_PLATFORM | KEYS_REPLAY},
    {"json"},
    {"help"},
    {0},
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
