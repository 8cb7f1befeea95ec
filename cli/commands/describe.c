/* marsim describe: shows a workload, a platform or both as they were read. */
#include "cli/command.h"
#include "sim/platform/file/override.h"
#include "sim/platform/file/write.h"
#include "sim/workload/file/write.h"
#include "study/report/formats/folder.h"
#include "study/report/views/describe/platform.h"
#include "study/report/views/describe/workload.h"

static const char *platform_text(const struct call *call, const struct problem *problem, struct error *error)
{
    const struct setting *root =
        overrides_apply(problem->platform_settings, call->request.overrides, call->arena, error);
    return root ? setting_format(platform_settings_for(root, call->request.output, call->arena), call->arena)
                : NULL;
}

static bool save(const struct call *call, const struct problem *problem, struct error *error)
{
    if (problem->workload && problem->platform)
        return FAIL(error, ERROR_INPUT, "-o saves one file; give -w or -p, not both");
    const char *text = problem->workload ? workload_text(problem->workload, call->arena, error)
                                         : platform_text(call, problem, error);
    return text && text_write(call->request.output, text, error);
}

static bool run_describe(struct call *call, struct error *error)
{
    struct problem problem;
    if (!call_read_problem(call, &problem, error))
        return false;
    if (!problem.workload && !problem.platform)
        return FAIL(error, ERROR_INPUT, "there is nothing to describe; add -w WORKLOAD or -p PLATFORM");
    if (problem.workload)
        view_workload(call->report, problem.workload);
    if (problem.workload && problem.platform)
        report_blank_line(call->report);
    if (problem.platform)
        view_platform(call->report, problem.platform);
    if ((problem.platform && !view_routes(call->report, problem.platform, call->request.routes, error)) ||
        (call->request.output && !save(call, &problem, error)))
        return false;
    report_notes(call->report, problem_notes(&problem, call->arena));
    call_print(call);
    return true;
}

static const struct option_use options[] = {
    {.groups = KEYS_WORKLOAD},
    {.groups = KEYS_PLATFORM},
    {"route"},
    {"output", .summary = "save the workload or the platform in marsim's own format"},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Shows what was read. With -w: each layer, and the dimensions that a mapping can cut.",
    "With -p: the designs, the accelerators, the links by class, and the routes.",
    "-o saves either, whatever format it came in, as a file of marsim's own to edit.",
    NULL,
};

static const char *const examples[] = {
    "marsim describe -w resnet34",
    "marsim describe -w vgg16 --batch 8 --dtype int8 --json",
    "marsim describe -p f1 --route fpga0,fpga7",
    "marsim describe -w alexnet --batch 8 -o mine.cfg",
    NULL,
};

const struct command describe_command = {
    .syntax = {"describe", options},
    .summary = "show a workload's layers, or a platform's links and routes",
    .description = description,
    .examples = examples,
    .run = run_describe,
};
