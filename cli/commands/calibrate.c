/* marsim calibrate: fits a design to timings of kernels, or a platform to timings of collectives. */
#include <string.h>

#include "cli/commands/command.h"
#include "study/report/views/calibration.h"
#include "study/shipped.h"

/* The command line, less what does not bear on the fit. */
static name_list recorded_words(const struct call *call)
{
    static const enum option_id recorded[] = {OPTION_FITTED_GPU, OPTION_PLATFORM, OPTION_ROWS,
                                              OPTION_HOLD_OUT};
    name_list words = {0};
    PUSH(call->arena, &words, "marsim");
    PUSH(call->arena, &words, "calibrate");
    EACH (path, call->arguments.operands)
        PUSH(call->arena, &words, *path);
    for (int i = 0; i < LENGTH(recorded); i++)
        EACH (value, call->arguments.values[recorded[i]]) {
            PUSH(call->arena, &words, option_flag(recorded[i], call->arena));
            PUSH(call->arena, &words, *value);
        }
    return words;
}

static bool save(const struct call *call, const struct calibration *calibration, struct error *error)
{
    const char *path = argument_text(&call->arguments, OPTION_FITTED);
    if (!path)
        return true;
    const char *text = calibration_file(calibration, recorded_words(call), call->arena);
    return file_replace(path, text, (int64_t)strlen(text), error);
}

static bool run_calibrate(const struct call *call, struct error *error)
{
    const struct arguments *arguments = &call->arguments;
    const struct calibration_request request = {
        .paths = arguments->operands,
        .gpu = argument_text(arguments, OPTION_FITTED_GPU),
        .rows = argument_text(arguments, OPTION_ROWS),
        .hold_out = argument_text(arguments, OPTION_HOLD_OUT),
        .design_folder = shipped_design_folder(call->arena),
        .platform = call->inputs.platform_settings,
    };
    struct calibration calibration;
    if (!calibrate(&request, &calibration, call->arena, error) || !save(call, &calibration, error))
        return false;
    if (argument_given(arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_calibration(root, &calibration);
        record_print(root, call->page);
    } else {
        report_calibration(call->page, &calibration);
    }
    return true;
}

static const struct option_use options[] = {
    {OPTION_FITTED_GPU}, {OPTION_PLATFORM}, {OPTION_ROWS}, {OPTION_HOLD_OUT},
    {OPTION_FITTED},     {OPTION_JSON},     {OPTION_HELP}, {OPTION_LAST},
};

static const char *const description[] = {
    "Fits the design of --gpu to timings of GEMMs, convolutions and a transformer's operators, or the",
    "platform of -p to timings of collectives. Each file is known by what it holds. Part of the timings",
    "is held out of the fit, and the errors on both parts are reported.",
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
