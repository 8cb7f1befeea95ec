#include "study/report/views/validation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/io/quantity.h"
#include "study/report/formats/plot.h"
#include "study/report/formats/sheet.h"
#include "study/report/formats/text.h"
#include "study/request.h"

static const char *plan_text(const struct run_setup *setup, struct arena *arena)
{
    return arena_printf(arena, "t%" PRId64 " p%" PRId64 " d%" PRId64 " b%" PRId64 "%s %s%s", setup->tensor,
                        setup->pipeline, setup->data, setup->micro_batch,
                        setup->interleave > 1 ? arena_printf(arena, " v%" PRId64, setup->interleave) : "",
                        setup->recompute, setup->is_sequence_parallel ? " sp" : "");
}

static const char *remark_of(const struct forecast *forecast, struct arena *arena)
{
    if (forecast->refusal)
        return "refused";
    const int64_t excess_bytes = forecast->prediction.excess_bytes;
    return excess_bytes > 0 ? arena_printf(arena, "%s over memory", size_text(excess_bytes).text) : "";
}

static struct sheet runs_sheet(const struct validation *validation, struct arena *arena)
{
    struct sheet sheet = {
        "Training steps; t, p and d are tensor, pipeline and data, b the micro-batch, v the interleaving",
        arena};
    for (int r = 0; r < validation->runs.count; r++) {
        const struct measured_run *run = &validation->runs.items[r];
        const struct forecast *forecast = &validation->forecasts[r];
        sheet_start_row(&sheet);
        sheet_figure(&sheet, "Line", FIGURE_COUNT, run->setup.place.line);
        sheet_text(&sheet, "Model", run_model_name(&run->setup, arena));
        sheet_figure(&sheet, "GPUs", FIGURE_COUNT, (double)run->setup.gpus);
        sheet_figure(&sheet, "Batch", FIGURE_COUNT, (double)run->setup.batch);
        sheet_text(&sheet, "Plan", plan_text(&run->setup, arena));
        sheet_figure(&sheet, "Predicted", FIGURE_TIME, forecast->prediction.step_s);
        sheet_figure(&sheet, "Measured", FIGURE_TIME, run->measured_s);
        sheet_figure(&sheet, "Error", FIGURE_SHARE, forecast_error(forecast, run));
        sheet_text(&sheet, "Remark", remark_of(forecast, arena));
    }
    return sheet;
}

static bool fits(const struct forecast *forecast)
{
    return !forecast->refusal && forecast->prediction.excess_bytes <= 0;
}

/* The columns are the keys of a run in JSON, but for its file. */
const char *validation_csv(const struct validation *validation, struct arena *arena)
{
    struct sheet sheet = {.arena = arena};
    for (int r = 0; r < validation->runs.count; r++) {
        const struct measured_run *run = &validation->runs.items[r];
        const struct forecast *forecast = &validation->forecasts[r];
        sheet_start_row(&sheet);
        sheet_figure(&sheet, "line", FIGURE_COUNT, run->setup.place.line);
        sheet_text(&sheet, "platform", run->setup.platform);
        sheet_text(&sheet, "model", run_model_name(&run->setup, arena));
        sheet_figure(&sheet, "gpus", FIGURE_COUNT, (double)run->setup.gpus);
        sheet_figure(&sheet, "batch", FIGURE_COUNT, (double)run->setup.batch);
        sheet_text(&sheet, "plan", plan_text(&run->setup, arena));
        sheet_figure(&sheet, "predicted_s", FIGURE_TIME, forecast->prediction.step_s);
        sheet_figure(&sheet, "measured_s", FIGURE_TIME, run->measured_s);
        sheet_figure(&sheet, "relative_error", FIGURE_SHARE, forecast_error(forecast, run));
        sheet_text(&sheet, "fits", fits(forecast) ? "true" : "false");
        sheet_text(&sheet, "error",
                   forecast->refusal ? request_spell(error_message(forecast->refusal).text, arena) : "");
    }
    return sheet_csv(&sheet);
}

static const char *share_text(double share, struct arena *arena)
{
    return figure_text(FIGURE_SHARE, share, arena);
}

static void report_fit(const struct page *page, const struct stack_fit *fit)
{
    page_blank_line(page);
    page_line(page, "Fitted, and used above: --set %s", names_join(fit->constants, " --set ", page->arena));
    if (fit->left_out.count == 0)
        return;
    page_blank_line(page);
    struct grid grid = GRID(page, "Left out of the fit", ">Runs", ">Mean error", ">Worst", "With");
    EACH (model, fit->left_out)
        GRID_ROW(&grid, model->name, count_text(model->accuracy.run_count).text,
                 share_text(model->accuracy.mean_error, page->arena),
                 share_text(model->accuracy.worst_error, page->arena),
                 names_join(model->constants, " ", page->arena));
    grid_print(&grid, ALL_ROWS);
}

void report_validation(const struct page *page, const struct validation *validation)
{
    struct arena *arena = page->arena;
    const struct sheet sheet = runs_sheet(validation, arena);
    const struct accuracy accuracy = accuracy_of(validation->runs, validation->forecasts);
    sheet_print(&sheet, page);
    if (accuracy.run_count > 0)
        page_line(page, "Over %s the mean absolute error is %s and the worst %s; the mean with signs is %s.",
                  text_counted(accuracy.run_count, "run", arena), share_text(accuracy.mean_error, arena),
                  share_text(accuracy.worst_error, arena), share_text(accuracy.bias, arena));
    if (accuracy.groups > 0)
        page_line(page,
                  "In %d of %s of rival plans, the one predicted fastest is within 5%% of the best measured.",
                  accuracy.groups_ranked_well, text_counted(accuracy.groups, "group", arena));
    if (validation->fit)
        report_fit(page, validation->fit);
}

static void record_accuracy(struct record parent, struct accuracy accuracy)
{
    record_integer(parent, "measured_runs", accuracy.run_count);
    if (accuracy.run_count == 0)
        return;
    record_real(parent, "mean_error", accuracy.mean_error);
    record_real(parent, "worst_error", accuracy.worst_error);
    record_real(parent, "bias", accuracy.bias);
    record_integer(parent, "groups", accuracy.groups);
    record_integer(parent, "groups_ranked_well", accuracy.groups_ranked_well);
}

static void record_run(struct record entry, const struct measured_run *run, const struct forecast *forecast)
{
    record_text(entry, "file", run->setup.place.file);
    record_integer(entry, "line", run->setup.place.line);
    record_text(entry, "platform", run->setup.platform);
    record_text(entry, "model", run_model_name(&run->setup, entry.arena));
    record_integer(entry, "gpus", run->setup.gpus);
    record_integer(entry, "batch", run->setup.batch);
    record_text(entry, "plan", plan_text(&run->setup, entry.arena));
    record_real(entry, "predicted_s", forecast->prediction.step_s);
    record_real(entry, "measured_s", run->measured_s);
    record_real(entry, "relative_error", forecast_error(forecast, run));
    record_bool(entry, "fits", fits(forecast));
    if (forecast->refusal)
        record_text(entry, "error", request_spell(error_message(forecast->refusal).text, entry.arena));
}

void record_validation(struct record root, const struct validation *validation)
{
    record_accuracy(root, accuracy_of(validation->runs, validation->forecasts));
    const struct record runs = record_array(root, "runs");
    for (int r = 0; r < validation->runs.count; r++)
        record_run(record_object(runs, NULL), &validation->runs.items[r], &validation->forecasts[r]);
    if (!validation->fit)
        return;
    record_names(root, "fitted", validation->fit->constants);
    const struct record models = record_array(root, "left_out");
    EACH (model, validation->fit->left_out) {
        const struct record entry = record_object(models, NULL);
        record_text(entry, "name", model->name);
        record_names(entry, "fitted", model->constants);
        record_accuracy(entry, model->accuracy);
    }
}

static struct plot_line *line_named(struct plot *plot, const char *name, struct arena *arena)
{
    EACH (line, plot->lines)
        if (strcmp(line->name, name) == 0)
            return line;
    PUSH(arena, &plot->lines, (struct plot_line){name});
    return &plot->lines.items[plot->lines.count - 1];
}

bool validation_plot(const struct validation *validation, const char *path, const char **note,
                     struct arena *arena, struct error *error)
{
    struct plot plot = {"Training steps, predicted against measured", "Measured (s)", "Predicted (s)",
                        .is_parity = true};
    for (int r = 0; r < validation->runs.count; r++) {
        const struct measured_run *run = &validation->runs.items[r];
        struct plot_line *line = line_named(&plot, run->setup.platform, arena);
        PUSH(arena, &line->points,
             (struct plot_point){run->measured_s, validation->forecasts[r].prediction.step_s});
    }
    return plot_write(&plot, path, note, arena, error);
}
