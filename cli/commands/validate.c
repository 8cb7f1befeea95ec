/* marsim validate: predicts the step time of each run in a table, and holds it against the measured one. */
#include <string.h>

#include "cli/asked.h"
#include "cli/commands/command.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "sim/io/file.h"
#include "study/report/views/validation.h"
#include "study/shipped.h"

static void show_progress(void *context, int done, int total)
{
    progress_show(context, "Predicting: %d of %d runs", done, total);
}

static bool predict(const struct call *call, struct validation *validation, struct error *error)
{
    const struct arguments *arguments = &call->arguments;
    struct progress_line progress_line = progress_start();
    const struct validator validator = {arguments->values[OPTION_SET],
                                        shipped_design_folder(call->arena),
                                        asked_worker_count(arguments),
                                        show_progress,
                                        &progress_line,
                                        argument_given(arguments, OPTION_PLAIN)};
    if (argument_given(arguments, OPTION_FIT)) {
        validation->fit =
            stack_fit(&validator, validation->runs, arguments->values[OPTION_FIT], call->arena, error);
        validation->forecasts = validation->fit ? validation->fit->forecasts : NULL;
    } else {
        validation->forecasts = validator_predict(&validator, validation->runs, call->arena, error);
    }
    progress_end(&progress_line);
    return validation->forecasts != NULL;
}

static bool save(const struct call *call, const struct validation *validation, struct error *error)
{
    const char *csv_path = argument_text(&call->arguments, OPTION_CSV);
    const char *plot_path = argument_text(&call->arguments, OPTION_PLOT);
    const char *csv = csv_path ? validation_csv(validation, call->arena) : NULL;
    const char *note = NULL;
    const bool saved = (!csv || file_replace(csv_path, csv, (int64_t)strlen(csv), error)) &&
                       (!plot_path || validation_plot(validation, plot_path, &note, call->arena, error));
    if (note)
        page_line(&(struct page){stderr, call->arena}, "%s", note);
    return saved;
}

/* The other runs have been reported by now. */
static bool check_all_predicted(const struct validation *validation, struct error *error)
{
    for (int r = 0; r < validation->runs.count; r++) {
        if (validation->forecasts[r].refusal) {
            *error = *validation->forecasts[r].refusal;
            return false;
        }
    }
    return true;
}

static bool run_validate(const struct call *call, struct error *error)
{
    struct validation validation = {0};
    name_list paths = {0};
    EACH (name, call->arguments.operands) {
        const char *path = shipped_resolve("table of runs", *name, call->arena, error);
        if (!path || !runs_read(path, shipped_resolve, &validation.runs, call->arena, error))
            return false;
        PUSH(call->arena, &paths, path);
    }
    if (!outputs_check(&call->arguments, paths, call->arena, error) || !predict(call, &validation, error))
        return false;
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        record_validation(root, &validation);
        record_print(root, call->page);
    } else {
        report_validation(call->page, &validation);
    }
    return save(call, &validation, error) && check_all_predicted(&validation, error);
}

static const struct option_use options[] = {
    {OPTION_SET, .repeats = true},
    {OPTION_FIT, .repeats = true},
    {OPTION_PLAIN},
    {OPTION_CSV},
    {OPTION_PLOT},
    {OPTION_JOBS},
    {OPTION_JSON},
    {OPTION_HELP},
    {OPTION_LAST},
};

static const char *const description[] = {
    "Predicts the time of a training step for each row of RUNS, and compares it with measured_s.",
    "RUNS is CSV with the columns platform, gpus, hidden, ffn, layers, heads, seq, vocab, tp, pp,",
    "dp, micro_batch, global_batch, interleave, recompute, sequence_parallel and measured_s.",
    "The name megatron stands for eight published runs, of up to 512 GPUs.",
    NULL,
};

static const char *const examples[] = {
    "marsim validate megatron",
    NULL,
};

const struct command validate_command = {
    .syntax = {"validate", options, .operand = "RUNS...", .operand_repeats = true},
    .summary = "predict measured training runs, and show the errors",
    .description = description,
    .examples = examples,
    .run = run_validate,
    .reads_own_inputs = true,
};
