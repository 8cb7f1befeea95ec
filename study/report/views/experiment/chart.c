/* The chart of an experiment: its measure by row or by group, with each published figure as a dashed line. */
#include <math.h>
#include <string.h>

#include "study/report/views/experiment/parts.h"
#include "study/report/views/tally.h"

enum { MOST_SERIES = 8 };

/* The values of the chart, each filed under its category and under its series. */
struct points {
    LIST(double) values;
    struct tally categories, series;
    struct arena *arena;
};

static void add_point(struct points *points, const char *category, const char *series, double value)
{
    tally_add(&points->categories, category, points->values.count, points->arena);
    tally_add(&points->series, series, points->values.count, points->arena);
    PUSH(points->arena, &points->values, value);
}

static const char *series_name(const struct experiment *experiment, int method, int reference,
                               struct arena *arena)
{
    const char *name = contender_name(experiment, method);
    return experiment->reference_count == 1
               ? name
               : arena_printf(arena, "%s against %s", name, contender_name(experiment, reference));
}

static int series_count(const struct experiment *experiment)
{
    return (experiment->contenders.count - experiment->reference_count) * experiment->reference_count *
           (experiment->chart == CHART_OF_LINES ? experiment->groups.count : 1);
}

/* In a chart of lines each group has lines of its own, along the cases. With more series than there are
 * colours, only the first method is drawn, against the first reference. */
static void add_row_points(struct points *points, const struct experiment_result *result, int index)
{
    const struct experiment *experiment = result->experiment;
    const struct experiment_row *row = &experiment->rows.items[index];
    const char *group = experiment->chart == CHART_OF_LINES ? experiment->groups.items[row->group] : "";
    const bool is_crowded = series_count(experiment) > MOST_SERIES;
    const int method_end = is_crowded ? experiment->reference_count + 1 : experiment->contenders.count;
    for (int method = experiment->reference_count; method < method_end; method++) {
        for (int reference = 0; reference < (is_crowded ? 1 : experiment->reference_count); reference++) {
            const char *name = series_name(experiment, method, reference, points->arena);
            add_point(points, *group ? row->case_name : row->name,
                      *group ? arena_printf(points->arena, "%s: %s", group, name) : name,
                      measure_against(result, index, method, reference));
        }
    }
}

static void add_series(struct chart *chart, const struct points *points, double scale)
{
    int *category_of = NEW_ARRAY(points->arena, int, points->values.count);
    EACH (category, points->categories.groups) {
        EACH (point, category->members)
            category_of[*point] = chart->categories.count;
        PUSH(points->arena, &chart->categories, category->key);
    }
    EACH (series, points->series.groups) {
        double *values = NEW_ARRAY(points->arena, double, chart->categories.count);
        for (int i = 0; i < chart->categories.count; i++)
            values[i] = NAN;
        EACH (point, series->members)
            values[category_of[*point]] = scale * points->values.items[*point];
        PUSH(points->arena, &chart->series, (struct series){series->key, values});
    }
}

double chart_scale(const struct experiment *experiment)
{
    return experiment->measure == MEASURE_SPEEDUP ? 1 : 100;
}

const char *chart_value_label(const struct experiment *experiment, struct arena *arena)
{
    if (experiment->measure == MEASURE_SPEEDUP)
        return experiment->figure == COMPARES_LATENCY ? "Speed-up" : "Times less energy";
    return arena_printf(arena, "Reduction in %s (%%)", figure_names[experiment->figure]);
}

struct chart_mark published_mark(const struct experiment *experiment, const struct published *published,
                                 struct arena *arena)
{
    return (struct chart_mark){arena_printf(arena, "published %s, %s", statistic_names[published->statistic],
                                            figure_text(measure_unit(experiment), published->value, arena)),
                               chart_scale(experiment) * published->value};
}

struct chart experiment_chart(const struct experiment_result *result, struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    struct points points = {.arena = arena};
    const mean_list means =
        experiment->chart == CHART_OF_MEANS ? experiment_means(result, arena) : (mean_list){0};
    EACH (mean, means)
        add_point(&points, group_name(experiment, mean),
                  series_name(experiment, mean->method, mean->reference, arena),
                  mean->spread.statistics[STATISTIC_MEAN]);
    for (int row = 0; experiment->chart != CHART_OF_MEANS && row < experiment->rows.count; row++)
        add_row_points(&points, result, row);

    struct chart chart = {
        experiment->chart == CHART_OF_LINES ? CHART_LINES : CHART_BARS,
        arena_printf(arena, "%s%s", experiment->title, result->is_quick ? " (quick run)" : ""),
        .value_label = chart_value_label(experiment, arena)};
    add_series(&chart, &points, chart_scale(experiment));
    EACH (published, experiment->published)
        PUSH(arena, &chart.marks, published_mark(experiment, published, arena));
    return chart;
}
