/* marsim calibrate: fits a design to timings of kernels, or a platform to timings of collectives. */
#include "cli/command.h"
#include "study/report/formats/folder.h"
#include "study/report/views/calibration.h"

static bool run_calibrate(struct call *call, struct error *error)
{
    const struct request *request = &call->request;
    struct problem problem;
    struct calibration calibration;
    if (!call_read_problem(call, &problem, error) ||
        !calibrate(request, &problem, &calibration, call->arena, error) ||
        (request->output &&
         !text_write(request->output, calibration_file(&calibration, request, call->arena), error)))
        return false;
    view_calibration(call->report, &calibration);
    call_print(call);
    return true;
}

static const struct option_use options[] = {
    {"gpu", .stands_alone = true, .summary = "the design to start from: a file, or a name such as a100"},
    {"platform"},
    {"rows"},
    {"hold_out"},
    {"output", .summary = "save the fitted design or platform"},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Fits the design of --gpu to timings of GEMMs, convolutions, attention and a transformer's operators,",
    "or the platform of -p to timings of collectives. Each file is known by what it holds. Part of the",
    "timings is held out of the fit, and the errors on both parts are reported.",
    NULL,
};

static const char *const examples[] = {
    "marsim calibrate --help",
    NULL,
};

const struct command calibrate_command = {
    .syntax = {"calibrate", options, .operand = "FILES...", .operand_repeats = true},
    .summary = "fit a GPU or a platform to measured timings",
    .description = description,
    .examples = examples,
    .run = run_calibrate,
};
