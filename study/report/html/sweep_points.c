/* Records what the page tells of a point when it is chosen. Figures are formatted here, so that they read as
 * in the text report. Their labels stand once, and each point has a list in that order. */
#include "study/report/html/sweep_parts.h"
#include "study/report/views/metrics.h"
#include "study/report/views/sweep/chart.h"
#include "study/report/views/sweep/words.h"

enum { MOST_JOBS = 32, ERROR_WIDTH = 400 };

static bool has_details(const struct sweep_page *page, int point)
{
    return point != NONE && page->is_shown[point] && page->sweep->points[point];
}

int sweep_page_first_point(const struct sweep_page *page)
{
    const struct sweep *sweep = page->sweep;
    if (has_details(page, page->findings->cheapest))
        return page->findings->cheapest;
    if (page->findings->saturations.count == 1 &&
        has_details(page, page->findings->saturations.items[0].enough))
        return page->findings->saturations.items[0].enough;
    int best = NONE;
    for (int point = 0; point < sweep->grid_count; point++)
        if (has_details(page, point) &&
            (best == NONE || sweep_compare(sweep, sweep->points[point], sweep->points[best]) < 0))
            best = point;
    return best;
}

/* Adds the labels if `has_labels`, and else the figures. */
static void record_figures(struct record *list, const struct summary *summary,
                           const struct summary *with_jobs, bool has_labels)
{
    struct record *row = record_create(list->arena);
    for (const struct metric_field *field = metric_fields; field->key; field++)
        record_metric(row, field, &summary->metrics);
    record_figure(row, NULL, "Contention", UNIT_SHARE, contention_share(&summary->metrics));
    for (int job = 0; with_jobs && job < with_jobs->jobs.count && job < MOST_JOBS; job++)
        record_figure(row, NULL, arena_printf(row->arena, "Latency of %s", with_jobs->jobs.items[job].name),
                      UNIT_SECONDS, job < summary->jobs.count ? summary->jobs.items[job].latency_s : NAN);
    EACH (entry, row->entries)
        record_label(list, NULL,
                     has_labels              ? entry->label
                     : entry_is_known(entry) ? entry_text(entry, row->arena)
                                             : "");
}

/* By point: what the findings say of it. */
static name_list *roles_of(const struct sweep_page *page)
{
    const struct sweep_findings *findings = page->findings;
    name_list *roles = NEW_ARRAY(page->arena, name_list, page->sweep->grid_count);
    EACH (line, findings->saturations)
        if (has_details(page, line->enough))
            PUSH(page->arena, &roles[line->enough],
                 arena_printf(page->arena, "The knee: the least %s that comes within 5%% of unlimited.",
                              key_words(page->sweep->axes.items[line->axis].key, page->arena)));
    EACH (point, findings->front)
        PUSH(page->arena, &roles[*point], "On the front.");
    if (findings->cheapest != NONE)
        PUSH(page->arena, &roles[findings->cheapest], "The cheapest point that meets the target.");
    return roles;
}

static void record_point(const struct sweep_page *page, struct record *record, int point,
                         const struct summary *with_jobs)
{
    const struct sweep *sweep = page->sweep;
    const struct summary *summary = sweep->points[point];
    record_index(record, "number", point);
    record_label(record, "name", point_words(sweep, point, NONE, page->arena));
    record_figures(record_list(record, "figures"), summary, with_jobs, false);
    record_index(record, "mapping", page->findings->mapping_of[point]);
    if (summary->error)
        record_text(record, "error", NULL, text_clip_end(summary->error, ERROR_WIDTH, page->arena));
    const int source = summary->mapping_text ? sweep->answers[point]->source : point;
    if (source != point)
        record_label(record, "source",
                     source < sweep->grid_count ? arena_printf(page->arena, "point %d (%s)", source,
                                                               point_words(sweep, source, NONE, page->arena))
                                                : "a point with unlimited bandwidth");
}

void sweep_page_record_points(struct sweep_page *page)
{
    const struct summary *with_jobs = sweep_point_with_jobs(page->sweep);
    const name_list *roles = roles_of(page);
    record_index(page->pictures, "firstPoint", sweep_page_first_point(page));
    record_figures(record_list(page->pictures, "figureLabels"), &(struct summary){metrics_unknown()},
                   with_jobs, true);
    record_index(page->pictures, "jobsLeftOut",
                 with_jobs && with_jobs->jobs.count > MOST_JOBS ? with_jobs->jobs.count - MOST_JOBS : 0);
    struct record *points = record_list(page->pictures, "points");
    for (int point = 0; point < page->sweep->grid_count; point++) {
        if (!has_details(page, point))
            continue;
        struct record *record = record_object(points, NULL);
        record_point(page, record, point, with_jobs);
        record_names(record, "roles", roles[point]);
    }
}

/* The points whose mappings matter most come first. */
static int_list points_by_interest(const struct sweep_page *page)
{
    int_list points = {0};
    PUSH(page->arena, &points, sweep_page_first_point(page));
    EACH (line, page->findings->saturations)
        PUSH(page->arena, &points, line->enough);
    EACH (point, page->findings->front)
        PUSH(page->arena, &points, *point);
    for (int point = 0; point < page->sweep->grid_count; point++)
        PUSH(page->arena, &points, point);
    return points;
}

/* One that has no room is null. */
static void record_mapping(struct record *record, const char *key, const char *text, int64_t *room)
{
    const int64_t bytes = page_text_bytes(text) + page_text_bytes(key);
    record_text(record, key, NULL, bytes <= *room ? text : NULL);
    *room -= bytes <= *room ? bytes : 0;
}

void sweep_page_record_mappings(struct sweep_page *page, int64_t room)
{
    const name_list mappings = page->findings->mappings;
    bool *is_recorded = NEW_ARRAY(page->arena, bool, mappings.count);
    struct record *texts = record_object(page->pictures, "mappings");
    if (page->sweep->held_mapping)
        record_mapping(texts, "held", page->sweep->held_mapping, &room);
    const int_list points = points_by_interest(page);
    EACH (point, points) {
        const int mapping = has_details(page, *point) ? page->findings->mapping_of[*point] : NONE;
        if (mapping == NONE || is_recorded[mapping])
            continue;
        is_recorded[mapping] = true;
        record_mapping(texts, arena_printf(page->arena, "%d", mapping), mappings.items[mapping], &room);
    }
}
