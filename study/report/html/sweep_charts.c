/* Records a chart for the page's scripts. Of a large one it keeps evenly spaced series and positions, with
 * the first, the last and those of the knees, and says so. */
#include "sim/io/quantity.h"
#include "study/report/formats/gnuplot.h"
#include "study/report/html/sweep_parts.h"

static const struct kind {
    const char *name;
    int most_series, most_positions;
    const char *series_noun, *position_noun;
} kinds[] = {
    [CHART_LINES] = {"curves", 16, 256, "curves", "values across"},
    [CHART_HEAT_MAP] = {"heat map", 48, 48, "rows", "columns"},
    [CHART_FRONT] = {"front", 0, 1024, NULL, "points"}, /* that many of the front, and that many others */
};

/* What is kept of a chart, as indices in rising order. */
struct kept {
    int_list series, positions;
};

static int_list indices_of(const bool *is_kept, int count, struct arena *arena)
{
    int_list indices = {0};
    for (int i = 0; i < count; i++)
        if (is_kept[i])
            PUSH(arena, &indices, i);
    return indices;
}

static bool *spread_evenly(const struct sweep_page *page, int count, int most)
{
    const int room = most / page->thinning > 2 ? most / page->thinning : 2;
    bool *is_kept = NEW_ARRAY(page->arena, bool, count);
    for (int i = 0; i < count && i < room; i++)
        is_kept[count <= room ? i : (int64_t)i * (count - 1) / (room - 1)] = true;
    return is_kept;
}

static struct kept kept_of_grid(const struct sweep_page *page, const struct chart *chart)
{
    const int count = chart_position_count(chart);
    const bool *has_series = spread_evenly(page, chart->series.count, kinds[chart->kind].most_series);
    bool *has_position = spread_evenly(page, count, kinds[chart->kind].most_positions);
    EACH (knee, chart->knees)
        has_position[knee->position] |= has_series[knee->series];
    return (struct kept){indices_of(has_series, chart->series.count, page->arena),
                         indices_of(has_position, count, page->arena)};
}

static struct kept kept_of_front(const struct sweep_page *page, const struct chart *chart)
{
    struct kept kept = {0};
    bool *has_position = NEW_ARRAY(page->arena, bool, chart->xs.count);
    for (int series = 0; series < chart->series.count; series++) {
        PUSH(page->arena, &kept.series, series);
        int_list own = {0};
        for (int i = 0; chart->series.items[series].points && i < chart->xs.count; i++)
            if (isfinite(chart->series.items[series].values[i]))
                PUSH(page->arena, &own, i);
        const bool *is_kept = spread_evenly(page, own.count, kinds[CHART_FRONT].most_positions);
        for (int i = 0; i < own.count; i++)
            has_position[own.items[i]] = is_kept[i];
    }
    kept.positions = indices_of(has_position, chart->xs.count, page->arena);
    return kept;
}

static void record_numbers(struct record *record, const char *key, const double *numbers, int_list positions)
{
    struct record *list = record_list(record, key);
    EACH (position, positions)
        record_real(list, NULL, numbers[*position]);
}

static void record_labels(struct record *record, const char *key, name_list names, int_list positions)
{
    struct record *list = record_list(record, key);
    for (int i = 0; names.count > 0 && i < positions.count; i++)
        record_label(list, NULL, names.items[positions.items[i]]);
}

static void record_series(struct sweep_page *page, struct record *record, const struct series *series,
                          int_list positions)
{
    record_label(record, "name", series->name);
    record_numbers(record, "values", series->values, positions);
    struct record *points = record_list(record, "points");
    for (int i = 0; series->points && i < positions.count; i++) {
        record_index(points, NULL, series->points[positions.items[i]]);
        page->is_shown[series->points[positions.items[i]]] = true;
    }
}

/* Its place among the series that are kept, or NONE. */
static int first_with_bound(const struct chart *chart, struct kept kept, const struct chart_bound *bound)
{
    for (int i = 0; i < kept.series.count; i++)
        if (chart->series.items[kept.series.items[i]].bound == bound->values)
            return i;
    return NONE;
}

/* Bounds and knees name their series and positions by their places among those kept. */
static void record_overlays(struct record *record, const struct chart *chart, struct kept kept)
{
    record_text(record, "boundsName", NULL, chart->bounds_name);
    record_text(record, "kneesName", NULL, chart->knees_name);
    struct record *bounds = record_list(record, "bounds");
    EACH (bound, chart->bounds) {
        const int series = first_with_bound(chart, kept, bound);
        if (series == NONE)
            continue;
        struct record *entry = record_object(bounds, NULL);
        record_index(entry, "series", bound->series == NONE ? NONE : series);
        record_numbers(entry, "values", bound->values, kept.positions);
    }
    struct record *knees = record_list(record, "knees");
    EACH (knee, chart->knees) {
        if (int_list_find(kept.series, knee->series) == NONE)
            continue;
        struct record *entry = record_object(knees, NULL);
        record_index(entry, "series", int_list_find(kept.series, knee->series));
        record_index(entry, "position", int_list_find(kept.positions, knee->position));
    }
    struct record *marks = record_list(record, "marks");
    EACH (mark, chart->marks) {
        struct record *entry = record_object(marks, NULL);
        record_text(entry, "name", NULL, mark->name);
        record_real(entry, "value", mark->value);
    }
}

static void add_share(name_list *shares, int kept, int count, const char *noun, struct arena *arena)
{
    if (kept < count)
        PUSH(arena, shares,
             arena_printf(arena, "%s of %s %s", count_text(kept).text, count_text(count).text, noun));
}

static const char *left_out_note(const struct chart *chart, struct kept kept, struct arena *arena)
{
    name_list shares = {0};
    add_share(&shares, kept.series.count, chart->series.count, kinds[chart->kind].series_noun, arena);
    add_share(&shares, kept.positions.count, chart_position_count(chart), kinds[chart->kind].position_noun,
              arena);
    return shares.count == 0
               ? NULL
               : arena_printf(arena, "This shows %s; --csv gives all.", names_join(shares, " and ", arena));
}

void sweep_page_record_chart(struct sweep_page *page, struct record *record, const struct chart *chart)
{
    const struct kept kept =
        chart->kind == CHART_FRONT ? kept_of_front(page, chart) : kept_of_grid(page, chart);
    record_text(record, "kind", NULL, kinds[chart->kind].name);
    record_label(record, "xLabel", chart->x_label);
    record_label(record, "valueLabel", chart->value_label);
    record_label(record, "seriesLabel", chart->series_label);
    record_bool(record, "isXLogarithmic", chart->is_x_logarithmic);
    record_bool(record, "isValueLogarithmic", chart->is_value_logarithmic);
    record_numbers(record, "xs", chart->xs.items, chart->xs.count > 0 ? kept.positions : (int_list){0});
    record_labels(record, "categories", chart->categories, kept.positions);
    record_labels(record, "pointNames", chart->point_names, kept.positions);
    struct record *tics = record_list(record, "xTics");
    EACH (tic, chart->x_tics)
        record_real(tics, NULL, *tic);
    struct record *series = record_list(record, "series");
    for (int i = 0; i < kept.series.count; i++) {
        struct record *entry = record_object(series, NULL);
        record_text(entry, "colour", NULL, gnuplot_colour(i));
        record_series(page, entry, &chart->series.items[kept.series.items[i]], kept.positions);
    }
    record_overlays(record, chart, kept);
    record_text(record, "leftOut", NULL, left_out_note(chart, kept, page->arena));
}
