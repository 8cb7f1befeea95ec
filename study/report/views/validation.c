/* One row for each run, then the errors over all of them, and last the fit if there was one. */
#include "study/report/views/validation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/io/quantity.h"
#include "study/printable.h"

static const struct titles {
    const char *table, *chart;
} titles[] = {
    [RUN_TRAINING] = {"Training steps; t, p, d, c, e: tensor, pipeline, data, context, expert; b: "
                      "micro-batch; v: interleave; z: ZeRO",
                      "Training steps, predicted against measured"},
    [RUN_INFERENCE] = {"The time for an image on one accelerator, while each copy runs on its own",
                       "Times for an image, predicted against measured"},
};

static const struct titles *titles_of(const struct validation *validation)
{
    return &titles[validation->runs.items[0].setup.kind];
}

static const char *configuration_text(const struct training_setup *setup, struct arena *arena)
{
    const struct parallel *parallel = &setup->parallel;
    const struct {
        char letter;
        int64_t value, least_shown;
    } counts[] = {{'t', parallel->tensor},        {'p', parallel->pipeline},  {'d', parallel->data},
                  {'c', parallel->context, 2},    {'e', parallel->expert, 2}, {'b', parallel->micro_batch},
                  {'v', parallel->interleave, 2}, {'z', parallel->zero, 1}};
    name_list words = {0};
    for (int c = 0; c < LENGTH(counts); c++)
        if (counts[c].value >= counts[c].least_shown)
            PUSH(arena, &words, arena_printf(arena, "%c%" PRId64, counts[c].letter, counts[c].value));
    PUSH(arena, &words, recomputation_names[parallel->recompute]);
    if (parallel->sequence)
        PUSH(arena, &words, "sp");
    if (!words_include("fp16 bf16", setup->dtype))
        PUSH(arena, &words, setup->dtype);
    return names_join(words, " ", arena);
}

/* Shown without separators, as it stands in the user's table. */
static void add_number(struct record *row, const char *key, const char *label, int64_t number)
{
    record_integer(row, key, label, number)->shown = arena_printf(row->arena, "%" PRId64, number);
}

static void add_setup(struct record *row, const struct run_setup *setup)
{
    const bool trains = setup->kind == RUN_TRAINING;
    add_number(row, "line", "Line", setup->place.line);
    record_text(row, "platform", trains ? NULL : "Platform", setup->platform);
    record_text(row, "model", "Model", run_model_name(setup, row->arena));
    if (trains) {
        add_number(row, "gpus", "GPUs", setup->training.gpus);
        add_number(row, "batch", "Batch", setup->training.batch);
        record_text(row, "plan", "Plan", configuration_text(&setup->training, row->arena));
    } else {
        record_text(row, "workload", NULL, setup->inference.workload);
        add_number(row, "copies", "Copies", setup->inference.copies);
    }
}

/* These come after the columns that every table of runs has. */
static void add_training_figures(struct record *row, const struct measured_run *run,
                                 const struct forecast *forecast)
{
    const double memory_error = forecast_memory_error(forecast, run);
    record_text(row, "stack", NULL, forecast->refusal ? NULL : forecast->prediction.stack);
    record_bytes(row, "peak_memory_bytes", NULL,
                 forecast->refusal ? NONE : forecast->prediction.peak_memory_bytes);
    record_figure(row, "memory_error", NULL, UNIT_SHARE, memory_error);
}

static void add_run(struct record *row, const struct measured_run *run, const struct forecast *forecast)
{
    struct arena *arena = row->arena;
    const int64_t excess_bytes = forecast->prediction.excess_bytes;
    add_setup(row, &run->setup);
    record_figure(row, "predicted_s", "Predicted", UNIT_SECONDS, forecast->prediction.step_s);
    record_figure(row, "measured_s", "Measured", UNIT_SECONDS, run->measured_s);
    record_figure(row, "relative_error", "Error", UNIT_SHARE, forecast_error(forecast, run));
    if (run->setup.kind == RUN_TRAINING)
        record_bool(row, "fits", forecast_fits(forecast));
    record_text(row, "error", NULL, forecast->refusal ? request_spell_error(forecast->refusal, arena) : NULL)
        ->is_optional = true;
    record_text(row, "file", NULL, run->setup.place.file);
    if (run->setup.kind == RUN_TRAINING)
        add_training_figures(row, run, forecast);
    record_text(row, NULL, "Remark",
                forecast->refusal  ? "refused"
                : excess_bytes > 0 ? arena_printf(arena, "%s over memory", size_text(excess_bytes).text)
                                   : "");
}

static struct record *record_runs(struct record *record, run_list runs, const struct forecast *forecasts)
{
    struct record *table = record_list(record, "runs");
    for (int r = 0; r < runs.count; r++)
        add_run(record_object(table, NULL), &runs.items[r], &forecasts[r]);
    return table;
}

static void record_accuracy(struct record *record, struct accuracy accuracy)
{
    record_integer(record, "measured_runs", "Runs", accuracy.run_count);
    record_figure(record, accuracy.run_count > 0 ? "mean_error" : NULL, "Mean error", UNIT_SHARE,
                  accuracy.mean_error);
    record_figure(record, accuracy.run_count > 0 ? "median_error" : NULL, "Median", UNIT_SHARE,
                  accuracy.median_error);
    record_figure(record, accuracy.run_count > 0 ? "worst_error" : NULL, "Worst", UNIT_SHARE,
                  accuracy.worst_error);
    if (accuracy.memory_count > 0)
        record_real(record, "memory_error", accuracy.memory_error);
    if (accuracy.status_count > 0)
        record_real(record, "fits_right", (double)accuracy.fits_right / accuracy.status_count);
    if (accuracy.run_count == 0)
        return;
    record_real(record, "bias", accuracy.bias);
    record_integer(record, "groups", NULL, accuracy.groups);
    record_integer(record, "groups_ranked_well", NULL, accuracy.groups_ranked_well);
}

static void view_fit(struct report *report, const struct stack_fit *fit)
{
    const char *flag = request_spell(" " OPTION("set") " ", report->arena);
    record_names(report->data, "fitted", fit->constants);
    report_blank_line(report);
    report_line(report, "Fitted, and used above:%s%s", flag, names_join(fit->constants, flag, report->arena));
    record_integer(report->data, "stalled_runs", NULL, fit->stalled_count);
    if (fit->stalled_count > 0)
        report_line(
            report,
            "The fit leaves out %s that took over 1.4 times as long as predicted. The errors include them.",
            text_counted(fit->stalled_count, "run", report->arena));
    struct record *table = record_list(report->data, "left_out");
    EACH (model, fit->left_out) {
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "Left out of the fit", model->name);
        record_names(row, "fitted", model->constants);
        record_accuracy(row, accuracy_of(model->runs, model->forecasts, report->arena));
        record_runs(row, model->runs, model->forecasts);
        record_text(row, NULL, "With", names_join(model->constants, " ", report->arena));
    }
    report_spaced_table(report, (struct table_view){table});
}

static void view_memory(struct report *report, struct accuracy accuracy)
{
    if (accuracy.memory_count > 0)
        report_line(report, "Over %s the mean absolute error of the peak memory is %s.",
                    text_counted(accuracy.memory_count, "run", report->arena),
                    figure_text(UNIT_SHARE, accuracy.memory_error, report->arena));
    if (accuracy.status_count > 0)
        report_line(report, "For %d of %s with a status, marsim is right about whether it fits in memory.",
                    accuracy.fits_right, text_counted(accuracy.status_count, "run", report->arena));
}

static void view_stacks(struct report *report, const struct validation *validation)
{
    name_list names = {0};
    for (int r = 0; r < validation->runs.count; r++) {
        const char *name = validation->forecasts[r].prediction.stack;
        if (*name && !names_contain(names, name))
            PUSH(report->arena, &names, name);
    }
    if (names.count > 0)
        report_line(report, "Stack%s: %s.", names.count > 1 ? "s" : "",
                    names_join(names, ", ", report->arena));
}

const struct record *view_validation(struct report *report, const struct validation *validation)
{
    struct arena *arena = report->arena;
    const struct accuracy accuracy = accuracy_of(validation->runs, validation->forecasts, arena);
    record_accuracy(report->data, accuracy);
    const struct record *runs = record_runs(report->data, validation->runs, validation->forecasts);
    report_table(report, (struct table_view){runs, .title = titles_of(validation)->table});
    if (accuracy.run_count > 0)
        report_line(report,
                    "Over %s the mean absolute error is %s, the median %s and the worst %s; the mean with "
                    "signs is %s.",
                    text_counted(accuracy.run_count, "run", arena),
                    figure_text(UNIT_SHARE, accuracy.mean_error, arena),
                    figure_text(UNIT_SHARE, accuracy.median_error, arena),
                    figure_text(UNIT_SHARE, accuracy.worst_error, arena),
                    figure_text(UNIT_SHARE, accuracy.bias, arena));
    if (accuracy.groups > 0)
        report_line(
            report,
            "In %d of %s of rival plans, the one predicted fastest is within 5%% of the best measured.",
            accuracy.groups_ranked_well, text_counted(accuracy.groups, "group", arena));
    view_memory(report, accuracy);
    view_stacks(report, validation);
    if (validation->fit)
        view_fit(report, validation->fit);
    return runs;
}

/* Each platform is a series, with gaps at the runs of the others. */
struct chart validation_chart(const struct validation *validation, struct arena *arena)
{
    const run_list runs = validation->runs;
    struct chart chart = {CHART_PARITY, titles_of(validation)->chart, "Measured (s)", "Predicted (s)"};
    name_list platforms = {0};
    EACH (run, runs) {
        PUSH(arena, &chart.xs, run->measured_s);
        if (!names_contain(platforms, run->setup.platform))
            PUSH(arena, &platforms, run->setup.platform);
    }
    EACH (platform, platforms) {
        double *values = NEW_ARRAY(arena, double, runs.count);
        for (int r = 0; r < runs.count; r++)
            values[r] = strcmp(runs.items[r].setup.platform, *platform) == 0
                            ? validation->forecasts[r].prediction.step_s
                            : NAN;
        PUSH(arena, &chart.series, (struct series){*platform, values});
    }
    return chart;
}
