/* Everything here comes from the points and the axes alone, which is what a results file holds. So a sweep
 * that was resumed or merged reads the same as one that was run whole. */
#include "study/report/views/sweep/sweep.h"

#include <math.h>

#include "sim/io/quantity.h"
#include "study/printable.h"
#include "study/report/views/basis.h"
#include "study/report/views/job_summaries.h"
#include "study/report/views/metrics.h"

enum { MOST_ROWS = 100, MOST_FINDINGS = 12, ERROR_WIDTH = 160 };

/* Each row of such a table names a point, which a page lets the reader choose. */
static const char points_topic[] = "points";

const char *sweep_label(const struct sweep *sweep, int point, int except, struct arena *arena)
{
    name_list parts = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const struct sweep_axis *along = &sweep->axes.items[axis];
        if (axis != except && along->values.count > 1)
            PUSH(arena, &parts, arena_printf(arena, "%s=%s", along->key, sweep_value(sweep, point, axis)));
    }
    return names_join(parts, " ", arena);
}

static void add_job_columns(struct record *row, const struct summary *with_jobs, const struct summary *point,
                            bool is_csv)
{
    for (int i = 0; with_jobs && i < with_jobs->jobs.count; i++) {
        const char *name = with_jobs->jobs.items[i].name;
        record_figure(row, is_csv ? arena_printf(row->arena, "%s.latency_s", name) : NULL, name, UNIT_SECONDS,
                      i < point->jobs.count ? point->jobs.items[i].latency_s : NAN);
    }
}

static void record_source(struct record *row, const struct sweep *sweep, int point)
{
    record_index(row, "mapping_from_point",
                 sweep->points[point]->mapping_text ? sweep->answers[point]->source : NONE);
}

const struct record *sweep_table(const struct sweep *sweep, const struct sweep_findings *findings,
                                 struct arena *arena)
{
    static const char *const suffixes[] = {"_bytes", "_bytes_per_s", "_s",         "_hz", "_flops_per_s",
                                           "_w",     "_j",           "_j_per_bit", "_mm2"};
    const struct summary *with_jobs = sweep_point_with_jobs(sweep);
    struct record *table = table_create(arena);
    for (int point = 0; point < sweep->grid_count; point++) {
        if (!sweep->points[point])
            continue;
        struct record *row = record_object(table, NULL);
        for (int axis = 0; axis < sweep->axes.count; axis++) {
            const struct sweep_axis *along = &sweep->axes.items[axis];
            record_text(row, along->key, NULL, sweep_value(sweep, point, axis));
            if (along->unit < AXIS_NUMBER)
                record_real(row, arena_printf(arena, "%s%s", along->key, suffixes[along->unit]),
                            along->numbers[sweep_position(sweep, point, axis)]);
        }
        record_metrics(row, &sweep->points[point]->metrics);
        record_index(row, "mapping", findings->mapping_of[point]);
        add_job_columns(row, with_jobs, sweep->points[point], true);
        record_text(row, "error", NULL, sweep->points[point]->error);
        record_source(row, sweep, point);
        record_bool(row, "on_front", findings->is_on_front[point]);
    }
    return table;
}

static void record_values(struct record *record, const struct sweep *sweep, int point, int except)
{
    struct record *values = record_object(record, "values");
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (axis != except)
            record_text(values, sweep->axes.items[axis].key, NULL, sweep_value(sweep, point, axis));
}

/* Adds the figures that the sweep is about, unless every table has a column for them. */
static void add_figure_columns(struct record *row, const struct sweep *sweep,
                               const struct front_choice *front, const struct metrics *metrics)
{
    name_list keys = {0};
    const bool shows_objective =
        objective_is_latency(sweep->objective) || metric_field(sweep->objective->metric)->remark;
    PUSH(row->arena, &keys, shows_objective ? "steady_throughput_per_s" : sweep->objective->metric);
    for (int i = 0; i < front->count; i++) {
        const struct metric_field *field = front_field(sweep, front->figures[i]);
        if (!field->remark && field != metric_field("latency_s") && !names_contain(keys, field->key))
            PUSH(row->arena, &keys, field->key);
    }
    EACH (key, keys)
        record_metric_column(row, *key, metrics)->is_optional = true;
}

static void fill_point(struct record *row, const struct sweep *sweep, int point,
                       const struct summary *with_jobs, const struct sweep_findings *findings)
{
    const int mapping = findings->mapping_of[point];
    const struct summary *summary = sweep->points[point];
    record_integer(row, "point", NULL, point);
    record_values(row, sweep, point, NONE);
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (axis >= sweep_first_varied(sweep) || sweep->axes.items[axis].values.count > 1 ||
            sweep->grid_count == 1)
            record_text(row, NULL, sweep->axes.items[axis].key, sweep_value(sweep, point, axis));
    record_metric_column(row, "latency_s", &summary->metrics);
    record_figure(row, NULL, "Contention", UNIT_SHARE, contention_share(&summary->metrics));
    add_job_columns(row, with_jobs, summary, false);
    add_figure_columns(row, sweep, &findings->front_choice, &summary->metrics);
    record_metrics(row, &summary->metrics);
    record_index(row, "mapping", mapping);
    record_source(row, sweep, point);
    record_figure(row, NULL, "Mapping", UNIT_COUNT, mapping == NONE ? NAN : (double)mapping)->is_optional =
        true;
    struct entry *error = record_text(row, "error", "No answer", summary->error);
    error->is_optional = true;
    error->shown = summary->error ? text_clip_end(summary->error, ERROR_WIDTH, row->arena) : NULL;
    record_job_summaries(row, summary);
}

/* `rows` are not empty. */
static void show_points(struct report *report, const struct record *points, const char *title, int_list rows)
{
    const int most = report->table_lines > 0 ? report->table_lines : MOST_ROWS;
    const int left_out = rows.count > most ? rows.count - most : 0;
    rows.count -= left_out;
    report_table(report, (struct table_view){points, .rows = rows, .title = title, .topic = points_topic});
    if (left_out > 0)
        report_line(report, "  and %d more, %s", left_out,
                    request_spell("which " OPTION("csv") " and " OPTION("json") " give", report->arena));
}

static void view_saturations(struct report *report, const struct sweep *sweep,
                             const struct sweep_findings *findings)
{
    const struct metric_field *ranked = metric_field(sweep->objective->metric);
    struct record *table = record_list(report->data, "saturations");
    EACH (line, findings->saturations) {
        const bool is_met = line->enough != NONE;
        struct record *row = record_object(table, NULL);
        record_text(row, "key", "Of", sweep->axes.items[line->axis].key);
        record_values(row, sweep, line->start, line->axis);
        record_text(row, "least", "Least", is_met ? sweep_value(sweep, line->enough, line->axis) : NULL)
            ->shown = is_met ? NULL : "none of these";
        const struct metrics *unlimited = &sweep->points[line->unlimited]->metrics;
        record_figure(row, NULL, ranked->label, ranked->unit,
                      is_met ? metric_get(&sweep->points[line->enough]->metrics, ranked) : NAN);
        record_figure(row, NULL, "Unlimited", ranked->unit, metric_get(unlimited, ranked));
        record_real(row, "unlimited_latency_s", unlimited->latency_s);
        record_index(row, "point", line->enough);
        record_text(row, NULL, "", sweep_label(sweep, line->start, line->axis, report->arena));
    }
    report_spaced_table(report,
                        (struct table_view){table, MOST_FINDINGS,
                                            .title = "The least bandwidth that comes within 5% of unlimited",
                                            .topic = points_topic});
}

static void view_changes(struct report *report, const struct sweep *sweep,
                         const struct sweep_findings *findings)
{
    struct record *table = record_list(report->data, "mapping_changes");
    EACH (change, findings->changes) {
        struct record *row = record_object(table, NULL);
        record_text(row, "key", "Along", sweep->axes.items[change->axis].key);
        record_integer(row, "from_point", NULL, change->from);
        record_integer(row, "to_point", NULL, change->to);
        record_text(row, NULL, "From", sweep_value(sweep, change->from, change->axis));
        record_text(row, NULL, "To", sweep_value(sweep, change->to, change->axis));
        record_text(row, NULL, "Mapping",
                    arena_printf(report->arena, "%d to %d", findings->mapping_of[change->from],
                                 findings->mapping_of[change->to]));
        record_text(row, NULL, "", sweep_label(sweep, change->to, change->axis, report->arena));
    }
    report_spaced_table(report, (struct table_view){table, MOST_FINDINGS,
                                                    .title = "Where the best mapping found changes",
                                                    .topic = points_topic});
}

/* Only a whole sweep has a front, and there a point's number is that of its row. */
static void view_front(struct report *report, const struct sweep *sweep, const struct record *points,
                       const struct sweep_findings *findings)
{
    const struct front_choice *choice = &findings->front_choice;
    name_list names = {0};
    name_list keys = {0};
    for (int i = 0; i < choice->count; i++) {
        PUSH(report->arena, &names, choice->figures[i]->name);
        PUSH(report->arena, &keys, front_field(sweep, choice->figures[i])->key);
    }
    struct record *front = record_list(report->data, "front");
    EACH (point, findings->front)
        record_integer(front, NULL, NULL, *point);
    record_names(report->data, "front_figures", keys);
    if (findings->front.count == 0)
        return;
    report_blank_line(report);
    show_points(report, points,
                arena_printf(report->arena, "The %s front", names_join(names, "-", report->arena)),
                findings->front);
}

static void view_cheapest(struct report *report, const struct record *points,
                          const struct sweep_findings *findings, bool is_whole)
{
    record_real(report->data, "target_s", findings->target_s);
    record_index(report->data, "cheapest_point", findings->cheapest);
    if (!is_whole || isnan(findings->target_s))
        return;
    const struct short_text target = time_text(findings->target_s);
    report_blank_line(report);
    if (findings->cheapest != NONE)
        show_points(report, points,
                    arena_printf(report->arena, "The cheapest point that meets %s", target.text),
                    (int_list){COPY_ARRAY(report->arena, int, &findings->cheapest, 1), 1});
    else if (findings->has_cost)
        report_line(report, "No point with a cost meets %s.", target.text);
    else
        report_line(
            report, "%s",
            request_spell("No point has a cost, which " OPTION("target") " needs; give one, as in " OPTION(
                              "set") " link.cost_per_gbps=10.",
                          report->arena));
}

void view_sweep(struct report *report, const struct sweep *sweep, const struct sweep_findings *findings)
{
    const int done_count = sweep_done_count(sweep);
    const bool is_whole = done_count == sweep->point_count;
    record_text(report->data, "sweep", NULL, sweep->title);
    record_bool(report->data, "complete", is_whole);
    struct record *axes = record_list(report->data, "axes");
    EACH (axis, sweep->axes) {
        struct record *entry = record_object(axes, NULL);
        record_text(entry, "key", NULL, axis->key);
        record_names(entry, "values", axis->values);
        record_bool(entry, "logarithmic", axis->is_logarithmic);
    }
    const struct summary *with_jobs = sweep_point_with_jobs(sweep);
    struct record *points = record_list(report->data, "points");
    int_list rows = {0};
    for (int point = 0; point < sweep->grid_count; point++) {
        if (sweep->points[point]) {
            PUSH(report->arena, &rows, points->entries.count);
            fill_point(record_object(points, NULL), sweep, point, with_jobs, findings);
        }
    }
    record_names(report->data, "mappings", findings->mappings);
    show_points(report, points, sweep->title, rows);
    if (!is_whole) {
        report_blank_line(report);
        report_line(report, "%d of %d points are done, counting those with unlimited bandwidth.", done_count,
                    sweep->point_count);
    }
    view_saturations(report, sweep, findings);
    view_changes(report, sweep, findings);
    view_front(report, sweep, points, findings);
    view_cheapest(report, points, findings, is_whole);
    if (sweep->basis.count > 0)
        report_blank_line(report);
    view_basis(report, &sweep->basis);
}
