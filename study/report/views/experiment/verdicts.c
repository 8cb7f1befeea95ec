/* Each published figure beside ours: a row of a table, and a chart of its variants. */
#include "study/experiment/published.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/formats.h"
#include "study/report/views/experiment/parts.h"

bool has_verdicts(const struct experiment *experiment)
{
    EACH (published, experiment->published)
        if (published->references.count > 1 || *experiment->setups.items[0].name)
            return true;
    return false;
}

static const char *chart_name(const struct experiment *experiment, const struct published *published,
                              struct arena *arena)
{
    return arena_printf(arena, "published-%d", (int)(published - experiment->published.items) + 1);
}

void record_verdicts(struct record *table, const struct experiment_result *result)
{
    const struct experiment *experiment = result->experiment;
    const enum figure_unit unit = measure_unit(experiment);
    for (int i = 0; has_verdicts(experiment) && i < experiment->published.count; i++) {
        const struct published *published = &experiment->published.items[i];
        const struct reproduction reproduction = reproduction_of(result, published, table->arena);
        struct record *row = record_object(table, NULL);
        record_text(row, "statistic", "Figure", statistic_names[published->statistic]);
        record_text(row, "reference", "Against", contender_name(experiment, published->references.items[0]));
        record_figure(row, "published", "Published", unit, published->value);
        record_figure(row, "ours", "Ours", unit, reproduction.variants.items[0].value);
        record_figure(row, "least", "Range from", unit, reproduction.least);
        record_figure(row, "most", "to", unit, reproduction.most);
        record_text(row, "verdict", "Verdict", verdict_names[reproduction.verdict]);
        record_text(row, "source", NULL, published->source);
    }
}

void view_verdicts(struct report *report, const struct experiment_folder *folder)
{
    const struct experiment *experiment = folder->result->experiment;
    struct arena *arena = report->arena;
    struct record *table = table_create(arena);
    record_verdicts(table, folder->result);
    report_spaced_table(report, (struct table_view){table, .title = "The published figures"});
    for (int i = 0; has_verdicts(experiment) && !folder->chart_note && i < experiment->published.count; i++)
        PUSH(arena, &report->paragraphs,
             (struct paragraph){
                 .markdown = arena_printf(arena, "![Published figure %d and ours](%s.svg)", i + 1,
                                          chart_name(experiment, &experiment->published.items[i], arena))});
}

/* It has no title, as a paper gives it a caption. */
static struct chart verdict_chart(const struct experiment_result *result, const struct published *published,
                                  struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    const struct reproduction reproduction = reproduction_of(result, published, arena);
    const double scale = chart_scale(experiment);
    struct chart chart = {CHART_STRIPS,
                          .value_label = arena_printf(arena, "%s%s", chart_value_label(experiment, arena),
                                                      result->is_quick ? ", in a quick run" : ""),
                          .dots_name = "one row"};
    double *values = NEW_ARRAY(arena, double, reproduction.variants.count);
    EACH (variant, reproduction.variants) {
        EACH (value, variant->values)
            PUSH(arena, &chart.dots, (struct chart_dot){chart.categories.count, scale * *value});
        values[chart.categories.count] = scale * variant->value;
        PUSH(arena, &chart.categories, variant->name);
    }
    PUSH(arena, &chart.series,
         (struct series){arena_printf(arena, "our %s", statistic_names[published->statistic]), values});
    PUSH(arena, &chart.marks, published_mark(experiment, published, arena));
    return chart;
}

bool save_verdicts(const struct experiment_folder *folder, struct error *error)
{
    const struct experiment *experiment = folder->result->experiment;
    struct arena *arena = folder->arena;
    if (!has_verdicts(experiment))
        return true;
    EACH (published, experiment->published) {
        const struct chart chart = verdict_chart(folder->result, published, arena);
        const char *note = NULL;
        if (!chart_save(&chart, folder->path, chart_name(experiment, published, arena), &note, arena, error))
            return false;
    }
    struct record *table = table_create(arena);
    record_verdicts(table, folder->result);
    return folder_write(folder->path, "published.csv", csv_of(table), arena, error);
}
