/* The files of an outcome. The mappings go first, as they cost the most to get.
 * The CSV tables have one line for each comparison, so their columns are the same for every experiment. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/report/formats/chart.h"
#include "study/report/formats/folder.h"
#include "study/report/views/outcome.h"

static bool save_mappings(const struct outcome_report *report, struct error *error)
{
    const struct experiment *experiment = report->outcome->experiment;
    if (!folder_create(arena_printf(report->arena, "%s/mappings", report->folder), report->arena, error))
        return false;
    for (int row = 0; row < experiment->rows.count; row++)
        for (int contender = 0; contender < experiment->contenders.count; contender++) {
            const char *text = outcome_score(report->outcome, row, contender).median->mapping_text;
            if (text && !file_replace(outcome_mapping_file(report, row, contender), text,
                                      (int64_t)strlen(text), error))
                return false;
        }
    return true;
}

static void add_comparison(struct sheet *sheet, const struct outcome_report *report, int row, int contender,
                           int reference)
{
    const struct experiment *experiment = report->outcome->experiment;
    const struct score score = outcome_score(report->outcome, row, contender);
    const struct comparison comparison = outcome_compare(report->outcome, row, contender, reference);
    const char *command = outcome_command(report, row, contender);
    sheet_start_row(sheet);
    sheet_text(sheet, "name", experiment->rows.items[row].name);
    sheet_text(sheet, "method", contender_name(experiment, contender));
    sheet_text(sheet, "reference", contender_name(experiment, reference));
    sheet_figure(sheet, "reference_s", FIGURE_TIME, comparison.reference_s);
    sheet_figure(sheet, "latency_s", FIGURE_TIME, score.latency_s);
    sheet_figure(sheet, "reduction", FIGURE_SHARE, comparison.reduction);
    sheet_figure(sheet, "speedup", FIGURE_RATIO, comparison.speedup);
    sheet_figure(sheet, "fastest_s", FIGURE_TIME, score.fastest_s);
    sheet_figure(sheet, "slowest_s", FIGURE_TIME, score.slowest_s);
    sheet_figure(sheet, "lower_bound_s", FIGURE_TIME, outcome_bound_s(report->outcome, row));
    sheet_text(sheet, "seed", arena_printf(report->arena, "%" PRId64, score.median->seed));
    sheet_text(sheet, "command", command ? command : "");
}

static const char *rows_csv(const struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct sheet sheet = {.arena = report->arena};
    for (int row = 0; row < experiment->rows.count; row++)
        for (int contender = 0; contender < experiment->contenders.count; contender++)
            for (int reference = 0; reference < experiment->reference_count; reference++)
                add_comparison(&sheet, report, row, contender, reference);
    return sheet_csv(&sheet);
}

static const char *means_csv(const struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    const enum figure_kind kind = measure_figure(experiment);
    struct sheet sheet = {.arena = report->arena};
    const summary_list summaries = outcome_summaries(report->outcome, report->arena);
    EACH (summary, summaries) {
        sheet_start_row(&sheet);
        sheet_text(&sheet, "group", summary_group(experiment, summary));
        sheet_text(&sheet, "method", contender_name(experiment, summary->method));
        sheet_text(&sheet, "reference", contender_name(experiment, summary->reference));
        sheet_text(&sheet, "measure", measure_names[experiment->measure]);
        sheet_figure(&sheet, "row_count", FIGURE_COUNT, summary->row_count);
        sheet_figure(&sheet, "mean", kind, summary->mean);
        sheet_figure(&sheet, "largest", kind, summary->largest);
        sheet_figure(&sheet, "published", kind, summary->published ? summary->published->value : NAN);
    }
    return sheet_csv(&sheet);
}

static const char *page_markdown(const struct outcome_report *report)
{
    struct arena *arena = report->arena;
    text_builder text = {0};
    text_printf(&text, arena, "# %s\n\n", markdown_text(report->outcome->experiment->title, arena));
    EACH (note, report->notes)
        text_printf(&text, arena, "%s\n\n", markdown_text(*note, arena));
    text_add(&text, arena,
             "Written by `marsim reproduce`. [rows.csv](rows.csv) has, for each latency, the command that "
             "simulates its mapping.\n");
    if (!report->chart_note)
        text_add(&text, arena, "\n![A chart of the tables below](chart.svg)\n");
    EACH (sheet, report->sheets)
        text_printf(&text, arena, "\n## %s\n\n%s", markdown_text(sheet->title, arena), sheet_markdown(sheet));
    return text_finish(&text, arena);
}

/* A value of the chart, before categories and series are numbered. */
struct point {
    const char *category, *series;
    double value;
};

typedef LIST(struct point) point_list;

static const char *series_name(const struct experiment *experiment, int method, int reference,
                               struct arena *arena)
{
    const char *name = contender_name(experiment, method);
    return experiment->reference_count == 1
               ? name
               : arena_printf(arena, "%s against %s", name, contender_name(experiment, reference));
}

static void add_row_points(point_list *points, const struct outcome *outcome, int index, struct arena *arena)
{
    const struct experiment *experiment = outcome->experiment;
    const struct experiment_row *row = &experiment->rows.items[index];
    const char *group = experiment->chart == VIEW_LINES ? experiment->groups.items[row->group] : "";
    for (int method = experiment->reference_count; method < experiment->contenders.count; method++)
        for (int reference = 0; reference < experiment->reference_count; reference++) {
            const char *name = series_name(experiment, method, reference, arena);
            PUSH(arena, points,
                 (struct point){*group ? row->case_name : row->name,
                                *group ? arena_printf(arena, "%s: %s", group, name) : name,
                                outcome_measure(outcome, index, method, reference)});
        }
}

static point_list chart_points(const struct outcome *outcome, struct arena *arena)
{
    const struct experiment *experiment = outcome->experiment;
    point_list points = {0};
    if (experiment->chart != VIEW_MEANS) {
        for (int row = 0; row < experiment->rows.count; row++)
            add_row_points(&points, outcome, row, arena);
        return points;
    }
    const summary_list summaries = outcome_summaries(outcome, arena);
    EACH (summary, summaries)
        PUSH(arena, &points,
             (struct point){summary_group(experiment, summary),
                            series_name(experiment, summary->method, summary->reference, arena),
                            summary->mean});
    return points;
}

/* Adds the name if it is new. */
static int number_of(const char *name, name_list *names, struct table *numbers, struct arena *arena)
{
    if (table_get_text(numbers, name) == NONE) {
        table_put_text(numbers, arena, name, names->count);
        PUSH(arena, names, name);
    }
    return table_get_text(numbers, name);
}

static void plot_points(struct chart *chart, point_list points, double scale, struct arena *arena)
{
    struct table category_numbers = {0};
    struct table series_numbers = {0};
    name_list series = {0};
    EACH (point, points) {
        number_of(point->category, &chart->categories, &category_numbers, arena);
        number_of(point->series, &series, &series_numbers, arena);
    }
    EACH (name, series) {
        double *values = NEW_ARRAY(arena, double, chart->categories.count);
        for (int i = 0; i < chart->categories.count; i++)
            values[i] = NAN;
        EACH (point, points)
            if (strcmp(point->series, *name) == 0)
                values[table_get_text(&category_numbers, point->category)] = scale * point->value;
        PUSH(arena, &chart->series, (struct series){*name, values});
    }
}

static struct chart outcome_chart(const struct outcome *outcome, struct arena *arena)
{
    const struct experiment *experiment = outcome->experiment;
    const bool is_ratio = experiment->measure == MEASURE_SPEEDUP;
    const double scale = is_ratio ? 1 : 100;
    struct chart chart = {
        experiment->chart == VIEW_LINES ? CHART_LINES : CHART_BARS,
        arena_printf(arena, "%s%s", experiment->title, outcome->quick ? " (quick run)" : ""),
        is_ratio ? "Speed-up" : "Reduction in latency (%)"};
    plot_points(&chart, chart_points(outcome, arena), scale, arena);
    EACH (published, experiment->published) {
        const char *name = arena_printf(arena, "published %s, %s", statistic_names[published->statistic],
                                        figure_text(measure_figure(experiment), published->value, arena));
        PUSH(arena, &chart.marks, (struct chart_mark){name, scale * published->value});
    }
    return chart;
}

bool outcome_save(struct outcome_report *report, struct error *error)
{
    struct arena *arena = report->arena;
    const struct chart chart = outcome_chart(report->outcome, arena);
    return save_mappings(report, error) &&
           folder_write(report->folder, "rows.csv", rows_csv(report), arena, error) &&
           folder_write(report->folder, "means.csv", means_csv(report), arena, error) &&
           chart_write(&chart, report->folder, "chart", &report->chart_note, arena, error) &&
           folder_write(report->folder, "README.md", page_markdown(report), arena, error);
}
