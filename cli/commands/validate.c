/* marsim validate: predicts the time of each run in a table, and holds it against the measured one. */
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/formats.h"
#include "study/report/views/validation.h"

static bool predict(struct call *call, struct validation *validation, struct error *error)
{
    struct progress_line line;
    call->request.search.monitor = progress_start(call, &line, NULL);
    if (call->request.fitted.count > 0) {
        validation->fit = stack_fit(&call->request, validation->runs, call->arena, error);
        validation->forecasts = validation->fit ? validation->fit->forecasts : NULL;
    } else {
        validation->forecasts = runs_predict(&call->request, validation->runs, call->arena, error);
    }
    progress_end(&line);
    return validation->forecasts != NULL;
}

static bool draw(const struct call *call, const struct validation *validation, struct error *error)
{
    const struct chart chart = validation_chart(validation, call->arena);
    const char *note = NULL;
    const bool is_drawn = chart_draw(&chart, call->request.plot_path, &note, call->arena, error);
    if (note)
        report_notes(call->report, (name_list){&note, 1});
    return is_drawn;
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

static bool run_validate(struct call *call, struct error *error)
{
    const struct request *request = &call->request;
    struct validation validation = {0};
    name_list paths = {0};
    EACH (name, request->operands) {
        const char *path = locate_file(SHIPPED_RUNS, *name, (struct place){0}, call->arena, error);
        if (!path || !runs_read(path, &validation.runs, &validation.notes, call->arena, error))
            return false;
        PUSH(call->arena, &paths, path);
    }
    if (request->rows && !runs_keep_platform(&validation.runs, request->rows, error))
        return false;
    if (!outputs_check(request, paths, call->arena, error) || !predict(call, &validation, error))
        return false;
    const struct record *table = view_validation(call->report, &validation);
    report_notes(call->report, validation.notes);
    const bool is_written = (!request->csv_path || text_write(request->csv_path, csv_of(table), error)) &&
                            (!request->plot_path || draw(call, &validation, error));
    call_print(call);
    return is_written && check_all_predicted(&validation, error);
}

static const struct option_use options[] = {
    {"set"},   {"stack", .summary = "the software of all runs, in place of their own"},
    {"fit"},   {"rows", .summary = "take the rows whose platform holds this"},
    {"plain"}, {"csv"},
    {"plot"},  {"jobs"},
    {"json"},  {"help"},
    {0},
};

static const char *const description[] = {
    "Predicts the time of a training step for each row of RUNS, and compares it with measured_s.",
    "RUNS is CSV with the columns platform, gpus, hidden, ffn, layers, heads, seq, vocab, tp, pp,",
    "dp, micro_batch, global_batch, interleave, recompute, sequence_parallel and measured_s.",
    "It may also have stack, kv_heads, head_size, gated, tied, experts, top_k, cp, ep, zero,",
    "zero_group, dtype and attention, and the measurements status and peak_memory_gib.",
    "The name megatron stands for eight published runs, of up to 512 GPUs.",
    "With the columns platform, workload, dtype, copies and measured_s, it predicts inference instead:",
    "the time for an image while that many copies run layer by layer, each on its own accelerator.",
    NULL,
};

static const char *const examples[] = {
    "marsim validate megatron",
    NULL,
};

const struct command validate_command = {
    .syntax = {"validate", options, .operand = "RUNS...", .operand_repeats = true},
    .summary = "predict measured runs, and show the errors",
    .description = description,
    .examples = examples,
    .run = run_validate,
};
