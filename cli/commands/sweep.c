/* marsim sweep: repeats a simulation or a search over the values of some keys. */
#include "cli/commands/sweep.h"

#include <math.h>

#include "cli/outputs.h"
#include "cli/sweep_request.h"
#include "cli/sweep_run.h"
#include "sim/io/quantity.h"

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
    return outputs_check(arguments, inputs, call->arena, error);
}

static bool run_sweep(const struct call *call, struct error *error)
{
    struct sweep_request request;
    struct sweep_outputs outputs;
    if (!sweep_request_read(&call->arguments, MARSIM_VERSION, &request, call->arena, error) ||
        !sweep_outputs_read(call, request.paths, &outputs, error))
        return false;

    /* Once the results file exists, the other outputs can be told from it through any link. */
    const char *path = argument_text(&call->arguments, OPTION_RESULTS);
    struct sweep_file file = {0};
    const bool ran =
        (!path || sweep_file_open(&file, path, &request.sweep, request.shard, call->arena, error)) &&
        outputs_check(&call->arguments, request.paths, call->arena, error) &&
        sweep_run(&request, &file, call->arena, error);
    sweep_file_close(&file);
    if (!ran || !report_sweep(call->page, &request.sweep, &outputs, error))
        return false;
    if (sweep_points_to_do(&request.sweep, request.shard, call->arena).count > 0 && !outputs.as_json)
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
    {OPTION_OBJECTIVE, .replaced_by = OPTION_TRAIN},
    {OPTION_JOBS},
    PLATFORM_OPTIONS,
    WORKLOAD_OPTIONS,
    {OPTION_DETAIL},
    {OPTION_PLAIN},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_LAST},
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
