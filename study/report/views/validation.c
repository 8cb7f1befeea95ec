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
    [RUN_TRAINING] =
        {"Training steps; t, p and d are tensor, pipeline and data, b the micro-batch, v the interleaving",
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
    return arena_printf(arena, "t%" PRId64 " p%" PRId64 " d%" PRId64 " b%" PRId64 "%s %s%s", setup->tensor,
                        setup->pipeline, setup->data, setup->micro_batch,
                        setup->interleave > 1 ? arena_printf(arena, " v%" PRId64, setup->interleave) : "",
                        setup->recompute, setup->is_sequence_parallel ? " sp" : "");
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

static void add_run(struct record *row, const struct measured_run *run, const struct forecast *forecast)
{
    struct arena *arena = row->arena;
    const int64_t excess_bytes = forecast->prediction.excess_bytes;
    add_setup(row, &run->setup);
    record_figure(row, "predicted_s", "Predicted", UNIT_SECONDS, forecast->prediction.step_s);
    record_figure(row, "measured_s", "Measured", UNIT_SECONDS, run->measured_s);
    record_figure(row, "relative_error", "Error", UNIT_SHARE, forecast_error(forecast, run));
    if (run->setup.kind == RUN_TRAINING)
        record_bool(row, "fits", !forecast->refusal && excess_bytes <= 0);
    record_text(row, "error", NULL, forecast->refusal ? request_spell_error(forecast->refusal, arena) : NULL)
        ->is_optional = true;
    record_text(row, "file", NULL, run->setup.place.file);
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
    record_figure(record, accuracy.run_count > 0 ? "worst_error" : NULL, "Worst", UNIT_SHARE,
                  accuracy.worst_error);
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
    struct record *table = record_list(report->data, "left_out");
    EACH (model, fit->left_out) {
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "Left out of the fit", model->name);
        record_names(row, "fitted", model->constants);
        record_accuracy(row, accuracy_of(model->runs, model->forecasts));
        record_runs(row, model->runs, model->forecasts);
        record_text(row, NULL, "With", names_join(model->constants, " ", report->arena));
    }
    report_spaced_table(report, (struct table_view){table});
}

const struct record *view_validation(struct report *report, const struct validation *validation)
{
    struct arena *arena = report->arena;
    const struct accuracy accuracy = accuracy_of(validation->runs, validation->forecasts);
    record_accuracy(report->data, accuracy);
    const struct record *runs = record_runs(report->data, validation->runs, validation->forecasts);
    report_table(report, (struct table_view){runs, .title = titles_of(validation)->table});
    if (accuracy.run_count > 0)
        report_line(report,
                    "Over %s the mean absolute error is %s and the worst %s; the mean with signs is %s.",
                    text_counted(accuracy.run_count, "run", arena),
                    figure_text(UNIT_SHARE, accuracy.mean_error, arena),
                    figure_text(UNIT_SHARE, accuracy.worst_error, arena),
                    figure_text(UNIT_SHARE, accuracy.bias, arena));
    if (accuracy.groups > 0)
        report_line(
            report,
            "In %d of %s of rival plans, the one predicted fastest is within 5%% of the best measured.",
            accuracy.groups_ranked_well, text_counted(accuracy.groups, "group", arena));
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
