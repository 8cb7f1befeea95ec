/* The page is recorded with ever fewer rows, series and positions, until it is small enough. Mappings then
 * take the room that is left. */
#include "study/report/html/sweep_page.h"

#include <string.h>

#include "study/report/formats/cells.h"
#include "study/report/html/page.h"
#include "study/report/html/sweep_parts.h"
#include "study/report/views/sweep/chart.h"
#include "study/report/views/sweep/sweep.h"
#include "study/report/views/sweep/words.h"

extern const char sweep_template[];

enum { MOST_TABLE_LINES = 512, MOST_THINNING = 256, MOST_CURVE_CHARTS = 4 };
enum { MOST_PAGE_BYTES = 4800000, MOST_BYTES_BEFORE_MAPPINGS = 3500000, NUMBER_BYTES = 18 };

struct headed_chart {
    const char *heading;
    struct chart chart;
};

typedef LIST(struct headed_chart) chart_list;

static void add_chart(chart_list *charts, const char *heading, struct chart chart, struct arena *arena)
{
    PUSH(arena, charts, (struct headed_chart){heading, chart});
}

/* The axes of numbers that have several values, the last first. */
static int_list curve_axes(const struct sweep *sweep, struct arena *arena)
{
    const int_list long_axes = sweep_long_axes(sweep, arena);
    int_list axes = {0};
    for (int i = long_axes.count - 1; i >= 0; i--)
        if (sweep->axes.items[long_axes.items[i]].unit != AXIS_TEXT)
            PUSH(arena, &axes, long_axes.items[i]);
    return axes;
}

/* A front that was asked for comes first. */
static chart_list charts_of(const struct sweep *sweep, const struct sweep_findings *findings,
                            struct arena *arena)
{
    chart_list charts = {0};
    if (findings->front_choice.text && findings->front.count > 0)
        add_chart(&charts, "Front", sweep_front_chart(sweep, findings, arena), arena);
    const int_list axes = curve_axes(sweep, arena);
    for (int i = 0; i < axes.count && i < MOST_CURVE_CHARTS; i++)
        add_chart(&charts,
                  arena_printf(arena, "By %s", key_words(sweep->axes.items[axes.items[i]].key, arena)),
                  sweep_curves(sweep, findings, axes.items[i], arena), arena);
    const struct chart plotted = sweep_chart(sweep, findings, arena);
    if (plotted.kind == CHART_HEAT_MAP || axes.count == 0)
        add_chart(&charts, plotted.kind == CHART_HEAT_MAP ? "Heat map" : "The one point", plotted, arena);
    if (!findings->front_choice.text && findings->front.count > 1)
        add_chart(&charts, "Front", sweep_front_chart(sweep, findings, arena), arena);
    return charts;
}

static int64_t record_size(const struct record *record)
{
    int64_t bytes = 3;
    EACH (entry, record->entries)
        bytes += (entry->key ? page_text_bytes(entry->key) : 0) +
                 (entry->type == VALUE_RECORD ? record_size(entry->record)
                  : entry->type == VALUE_TEXT ? page_text_bytes(entry->text) + 2
                                              : NUMBER_BYTES);
    return bytes;
}

/* A row stands in the page twice at most: as cells, and as data. */
static int64_t report_size(const struct report *report)
{
    int64_t bytes = 0;
    EACH (paragraph, report->paragraphs) {
        const struct table_view *view = &paragraph->table;
        const int row_count = view->table ? cells_of(view, report->arena).row_count : 0;
        bytes += page_text_bytes(paragraph->line) + page_text_bytes(view->title);
        for (int i = 0; i < row_count; i++)
            bytes += 2 * record_size(row_shown(view, i));
    }
    return bytes;
}

/* A row that has a topic names a point, which the reader can choose there. */
static void show_points_of_tables(struct sweep_page *page, const struct report *report)
{
    EACH (paragraph, report->paragraphs) {
        const struct table_view *view = &paragraph->table;
        const int row_count = view->topic ? cells_of(view, page->arena).row_count : 0;
        for (int i = 0; i < row_count; i++)
            EACH (entry, row_shown(view, i)->entries)
                if (entry->type == VALUE_INTEGER && entry->key &&
                    (strcmp(entry->key, "point") == 0 || strcmp(entry->key, "to_point") == 0))
                    page->is_shown[entry->integer] = true;
    }
}

/* Returns the page's size so far, or more. */
static int64_t record_without_mappings(struct sweep_page *page, struct report *report, chart_list charts)
{
    page->is_shown = NEW_ARRAY(page->arena, bool, page->sweep->grid_count);
    page->pictures = record_create(page->arena);
    report->table_lines = MOST_TABLE_LINES / page->thinning;
    view_sweep(report, page->sweep, page->findings);
    show_points_of_tables(page, report);
    record_label(page->pictures, "title", page->sweep->title);
    struct record *list = record_list(page->pictures, "charts");
    EACH (headed, charts) {
        struct record *record = record_object(list, NULL);
        record_label(record, "heading", headed->heading);
        sweep_page_record_chart(page, record, &headed->chart);
    }
    sweep_page_record_points(page);
    return (int64_t)strlen(sweep_template) + report_size(report) + record_size(page->pictures);
}

bool sweep_page_write(const struct sweep *sweep, const struct sweep_findings *findings, name_list notes,
                      const char *path, struct arena *arena, struct error *error)
{
    const chart_list charts = charts_of(sweep, findings, arena);
    struct arena scratch = {0};
    struct sweep_page page = {sweep, findings, 1, .arena = &scratch};
    struct report *report = page_report_create(&scratch);
    int64_t bytes = record_without_mappings(&page, report, charts);
    while (bytes > MOST_BYTES_BEFORE_MAPPINGS && page.thinning < MOST_THINNING) {
        arena_clear(&scratch);
        page.thinning *= 2;
        report = page_report_create(&scratch);
        bytes = record_without_mappings(&page, report, charts);
    }
    sweep_page_record_mappings(&page, MOST_PAGE_BYTES - bytes);
    report_notes(report, notes);
    if (curve_axes(sweep, arena).count > MOST_CURVE_CHARTS)
        PUSH(&scratch, &report->notes,
             arena_printf(arena, "Curves are drawn along the last %d keys only.", MOST_CURVE_CHARTS));
    const bool is_written = page_write(sweep_template, report, page.pictures, path, error);
    arena_free(&scratch);
    return is_written;
}
