/* Everything here is drawn from the points and the axes alone, which is what a results file holds: so a sweep
 * that was resumed or merged reads the same as one that was run whole. */
#include "study/report/views/sweep.h"

#include <math.h>
#include <string.h>

#include "sim/io/file.h"
#include "sim/io/quantity.h"
#include "study/report/formats/sheet.h"
#include "study/report/formats/text.h"
#include "study/report/views/sweep_line.h"
#include "study/sweep/findings.h"

enum { MOST_ROWS = 100, MOST_FINDINGS = 12, WHY_WIDTH = 160 };

struct view {
    const struct sweep *sweep;
    struct sweep_findings findings;
    int_list rows;                    /* the points of the grid that are done */
    const struct sweep_point *sample; /* one with the most jobs */
    bool has_cost, has_steady;
    struct arena *arena;
};

static struct view view_of(const struct sweep *sweep, double target_s, struct arena *arena)
{
    struct view view = {sweep, sweep_find(sweep, target_s, arena), .sample = sweep->points, .arena = arena};
    for (int index = 0; index < sweep->grid_count; index++) {
        const struct sweep_point *point = &sweep->points[index];
        if (!point->is_done)
            continue;
        PUSH(arena, &view.rows, index);
        view.has_cost |= isfinite(point->cost) != 0;
        view.has_steady |= isfinite(point->steady_per_s) != 0;
        view.sample = point->jobs.count > view.sample->jobs.count ? point : view.sample;
    }
    return view;
}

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

static double mapping_number(const struct view *view, int index)
{
    return view->findings.mapping_of[index] == NONE ? NAN : (double)view->findings.mapping_of[index];
}

static void add_jobs(struct sheet *sheet, const struct view *view, const struct sweep_point *point,
                     const char *suffix)
{
    for (int i = 0; i < view->sample->jobs.count; i++)
        sheet_figure(sheet, arena_printf(view->arena, "%s%s", view->sample->jobs.items[i].name, suffix),
                     FIGURE_TIME, i < point->jobs.count ? point->jobs.items[i].latency_s : NAN);
}

static void add_csv_row(struct sheet *sheet, const struct view *view, int index)
{
    static const char *const suffixes[] = {"_bytes", "_bytes_per_s", "_s", "_hz", "_flops_per_s", ""};
    const struct sweep *sweep = view->sweep;
    const struct sweep_point *point = &sweep->points[index];
    sheet_start_row(sheet);
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const struct sweep_axis *along = &sweep->axes.items[axis];
        sheet_text(sheet, along->key, sweep_value(sweep, index, axis));
        if (along->unit < AXIS_NUMBER)
            sheet_figure(sheet, arena_printf(view->arena, "%s%s", along->key, suffixes[along->unit]),
                         FIGURE_COUNT, along->numbers[sweep_position(sweep, index, axis)]);
    }
    sheet_figure(sheet, "latency_s", FIGURE_TIME, point->latency_s);
    sheet_figure(sheet, "latency_no_contention_s", FIGURE_TIME, point->latency_no_contention_s);
    sheet_figure(sheet, "lower_bound_s", FIGURE_TIME, point->lower_bound_s);
    sheet_figure(sheet, "steady_throughput_per_s", FIGURE_COUNT, point->steady_per_s);
    sheet_figure(sheet, "cost", FIGURE_COUNT, point->cost);
    sheet_figure(sheet, "mapping", FIGURE_COUNT, mapping_number(view, index));
    add_jobs(sheet, view, point, ".latency_s");
    sheet_text(sheet, "error", point->error ? point->error : "");
}

static bool write_csv(const struct view *view, const char *path, struct error *error)
{
    struct sheet sheet = {.arena = view->arena};
    EACH (index, view->rows)
        add_csv_row(&sheet, view, *index);
    const char *text = view->rows.count > 0 ? sheet_csv(&sheet) : "";
    return file_replace(path, text, (int64_t)strlen(text), error);
}

static const char *cost_text(double cost, struct arena *arena)
{
    return isfinite(cost) ? arena_printf(arena, "%.8g", cost) : "-";
}

static void add_text_row(struct sheet *sheet, const struct view *view, int index)
{
    const struct sweep *sweep = view->sweep;
    const struct sweep_point *point = &sweep->points[index];
    const int first_varied = sweep_first_varied(sweep);
    sheet_start_row(sheet);
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (axis >= first_varied || sweep->axes.items[axis].values.count > 1 || sweep->grid_count == 1)
            sheet_text(sheet, sweep->axes.items[axis].key, sweep_value(sweep, index, axis));
    sheet_figure(sheet, "Latency", FIGURE_TIME, point->latency_s);
    sheet_figure(sheet, "Contention", FIGURE_SHARE, 1 - point->latency_no_contention_s / point->latency_s);
    add_jobs(sheet, view, point, "");
    if (view->has_steady)
        sheet_figure(sheet, "Samples/s", FIGURE_COUNT, point->steady_per_s);
    if (view->has_cost)
        sheet_text(sheet, "Cost", cost_text(point->cost, view->arena));
    if (view->findings.mappings.count > 0)
        sheet_figure(sheet, "Mapping", FIGURE_COUNT, mapping_number(view, index));
}

static void print_points(const struct page *page, const struct view *view, const char *title, int_list points)
{
    struct sheet sheet = {title, view->arena};
    bool has_error = false;
    EACH (index, points)
        has_error |= view->sweep->points[*index].error != NULL;
    for (int i = 0; i < points.count && i < MOST_ROWS; i++) {
        const char *why = view->sweep->points[points.items[i]].error;
        add_text_row(&sheet, view, points.items[i]);
        if (has_error)
            sheet_text(&sheet, "No answer", text_clip_end(why ? why : "", WHY_WIDTH, view->arena));
    }
    if (points.count > 0)
        sheet_print(&sheet, page);
    if (points.count > MOST_ROWS)
        page_line(page, "  and %d more, which --csv and --json give", points.count - MOST_ROWS);
}

static void print_findings(const struct grid *grid, const char *title)
{
    if (grid->rows.count == 0)
        return;
    page_blank_line(grid->page);
    page_line(grid->page, "%s", title);
    grid_print(grid, MOST_FINDINGS);
}

static void print_saturations(const struct page *page, const struct view *view)
{
    const struct sweep *sweep = view->sweep;
    struct grid grid = GRID(page, "Of", "Least", ">Latency", ">Unlimited", "");
    grid.indent = 2;
    EACH (line, view->findings.saturations) {
        const bool is_met = line->enough != NONE;
        GRID_ROW(&grid, sweep->axes.items[line->axis].key,
                 is_met ? sweep_value(sweep, line->enough, line->axis) : "none of these",
                 is_met ? time_text(sweep->points[line->enough].latency_s).text : "-",
                 figure_text(FIGURE_TIME, sweep->points[line->limit].latency_s, view->arena),
                 sweep_label(sweep, line->start, line->axis, view->arena));
    }
    print_findings(&grid, "The least bandwidth that comes within 5% of unlimited");
}

static void print_changes(const struct page *page, const struct view *view)
{
    const struct sweep *sweep = view->sweep;
    struct grid grid = GRID(page, "Along", "From", "To", "Mapping", "");
    grid.indent = 2;
    EACH (change, view->findings.changes)
        GRID_ROW(&grid, sweep->axes.items[change->axis].key, sweep_value(sweep, change->from, change->axis),
                 sweep_value(sweep, change->to, change->axis),
                 arena_printf(view->arena, "%d to %d", view->findings.mapping_of[change->from],
                              view->findings.mapping_of[change->to]),
                 sweep_label(sweep, change->to, change->axis, view->arena));
    print_findings(&grid, "Where the best mapping found changes");
}

static void print_target(const struct page *page, const struct view *view)
{
    const struct sweep_findings *findings = &view->findings;
    const struct short_text target = time_text(findings->target_s);
    page_blank_line(page);
    if (findings->cheapest != NONE)
        print_points(page, view, arena_printf(view->arena, "The cheapest point that meets %s", target.text),
                     (int_list){COPY_ARRAY(view->arena, int, &findings->cheapest, 1), 1});
    else if (view->has_cost)
        page_line(page, "No point with a cost meets %s.", target.text);
    else
        page_line(page,
                  "No point has a cost, which --target needs; give one, as in --set link.cost_per_gbps=10.");
}

static void print_text(const struct page *page, const struct view *view)
{
    const struct sweep *sweep = view->sweep;
    print_points(page, view, sweep->title, view->rows);
    const int done_count = sweep_done_count(sweep);
    if (done_count < sweep->point_count) {
        page_blank_line(page);
        page_line(page, "%d of %d points are done, counting those with unlimited bandwidth.", done_count,
                  sweep->point_count);
        return;
    }
    print_saturations(page, view);
    print_changes(page, view);
    if (view->findings.front.count > 0)
        page_blank_line(page);
    print_points(page, view, "The cost-latency front", view->findings.front);
    if (isfinite(view->findings.target_s))
        print_target(page, view);
}

static void record_index(struct record parent, const char *key, int index)
{
    if (index == NONE)
        record_text(parent, key, NULL);
    else
        record_integer(parent, key, index);
}

static void record_values(struct record parent, const struct sweep *sweep, int index, int except)
{
    const struct record values = record_object(parent, "values");
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (axis != except)
            record_text(values, text_valid(sweep->axes.items[axis].key, parent.arena),
                        sweep_value(sweep, index, axis));
}

static void record_findings(struct record root, const struct view *view)
{
    const struct sweep *sweep = view->sweep;
    const struct record changes = record_array(root, "mapping_changes");
    EACH (change, view->findings.changes) {
        const struct record entry = record_object(changes, NULL);
        record_text(entry, "key", sweep->axes.items[change->axis].key);
        record_integer(entry, "from_point", change->from);
        record_integer(entry, "to_point", change->to);
    }
    const struct record saturations = record_array(root, "saturations");
    EACH (line, view->findings.saturations) {
        const struct record entry = record_object(saturations, NULL);
        record_text(entry, "key", sweep->axes.items[line->axis].key);
        record_values(entry, sweep, line->start, line->axis);
        record_real(entry, "unlimited_latency_s", sweep->points[line->limit].latency_s);
        record_text(entry, "least",
                    line->enough == NONE ? NULL : sweep_value(sweep, line->enough, line->axis));
        record_index(entry, "point", line->enough);
    }
    const struct record front = record_array(root, "front");
    EACH (index, view->findings.front)
        record_integer(front, NULL, *index);
    record_real(root, "target_s", view->findings.target_s);
    record_index(root, "cheapest_point", view->findings.cheapest);
}

static void print_json(const struct page *page, const struct view *view, const char *note)
{
    const struct sweep *sweep = view->sweep;
    const struct record root = record_create(view->arena);
    record_text(root, "sweep", sweep->title);
    record_bool(root, "complete", sweep_done_count(sweep) == sweep->point_count);
    record_sweep_axes(root, sweep);
    const struct record points = record_array(root, "points");
    EACH (index, view->rows) {
        const struct record entry = record_object(points, NULL);
        record_integer(entry, "point", *index);
        record_values(entry, sweep, *index, NONE);
        record_sweep_figures(entry, &sweep->points[*index]);
        record_index(entry, "mapping", view->findings.mapping_of[*index]);
    }
    record_names(root, "mappings", view->findings.mappings);
    record_findings(root, view);
    record_note(root, note);
    record_print(root, page);
}

bool report_sweep(const struct page *page, const struct sweep *sweep, const struct sweep_outputs *outputs,
                  struct error *error)
{
    const struct view view = view_of(sweep, outputs->target_s, page->arena);
    const char *note = NULL;
    const bool written = (!outputs->csv_path || write_csv(&view, outputs->csv_path, error)) &&
                         (!outputs->plot_path || sweep_plot(sweep, outputs, &note, page->arena, error));
    if (outputs->as_json) {
        print_json(page, &view, note);
        return written;
    }
    print_text(page, &view);
    if (note)
        page_line(page, "%s", note);
    return written;
}
