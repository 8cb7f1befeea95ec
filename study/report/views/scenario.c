#include "study/report/views/scenario.h"

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/report/views/mapping.h"
#include "study/report/views/timeline.h"

enum { NAME_WIDTH = 24, MOST_JOBS = 12, MOST_CAUSES_A_JOB = 3, MOST_CAUSES = 9 };

static const char *tenant_name(const struct scenario_result *result, int tenant)
{
    return result->scenario->tenants.items[tenant].name;
}

static int searched_job(const struct scenario_result *result, const struct finding *finding)
{
    int job = 0;
    while (result->scenario->tenants.items[job].mapping != finding->result.mapping)
        job++;
    return job;
}

static void report_jobs(const struct page *page, const struct scenario_result *result)
{
    struct arena *arena = page->arena;
    struct grid grid = GRID(page, "Job", ">Offset", ">Runs", ">Latency", ">Alone", ">Slowdown");
    if (result->offset_count > 0) {
        grid.headings.cells[6] = arena_printf(arena, ">Mean of %d offsets", result->offset_count);
        grid.headings.cells[7] = ">Worst";
    }
    for (int job = 0; job < result->scenario->job_count; job++) {
        const struct job_figures *figures = &result->jobs[job];
        GRID_ROW(
            &grid, text_clip(tenant_name(result, job), NAME_WIDTH, arena),
            time_text(result->scenario->tenants.items[job].offset_s).text, count_text(figures->runs).text,
            time_text(figures->latency_s).text, time_text(figures->alone_s).text,
            figures->alone_s > 0 ? arena_printf(arena, "%.2fx", figures->latency_s / figures->alone_s) : "-",
            result->offset_count > 0 ? time_text(figures->mean_s).text : NULL,
            result->offset_count > 0 ? time_text(figures->worst_s).text : NULL);
    }
    page_blank_line(page);
    grid_print(&grid, MOST_JOBS);
}

static void report_causes(const struct page *page, const struct scenario_result *result)
{
    struct arena *arena = page->arena;
    const struct platform *platform = result->scenario->platform;
    struct grid grid = GRID(page, "Job", "Slowed by", "On", ">By");
    for (int job = 0; job < result->scenario->job_count; job++) {
        for (int i = 0; i < result->jobs[job].interferences.count && i < MOST_CAUSES_A_JOB; i++) {
            const struct interference *cause = &result->jobs[job].interferences.items[i];
            const char *where =
                cause->channel == NONE
                    ? platform->nodes.items[cause->accelerator].name
                    : arena_printf(arena, "%s -> %s", channel_end(platform, cause->channel, 0),
                                   channel_end(platform, cause->channel, 1));
            GRID_ROW(&grid, text_clip(tenant_name(result, job), NAME_WIDTH, arena),
                     text_clip(tenant_name(result, cause->tenant), NAME_WIDTH, arena),
                     text_clip(where, 2 * NAME_WIDTH, arena), time_text(cause->time_s).text);
        }
    }
    if (grid.rows.count == 0)
        return;
    page_blank_line(page);
    grid_print(&grid, MOST_CAUSES);
}

void report_scenario(const struct page *page, const struct scenario_result *result,
                     const struct explanation *explanation, const struct finding *finding)
{
    struct arena *arena = page->arena;
    const struct replayed replayed = replayed_scenario(result);
    page_line(page, "%s (%s) on %s", text_clip(result->scenario->name, NAME_WIDTH, arena),
              text_counted(result->scenario->job_count, "job", arena),
              text_clip(replayed.platform->name, NAME_WIDTH, arena));
    if (finding)
        page_line(page, "Job %s was mapped by %s, from %s%s.",
                  text_clip(tenant_name(result, searched_job(result, finding)), NAME_WIDTH, arena),
                  finding->result.method, text_counted(finding->result.simulations, "simulation", arena),
                  finding->result.interrupted ? " before it was interrupted" : "");
    page_blank_line(page);
    struct grid summary = summary_start(page, &replayed);
    summary_add_contention(&summary, &replayed);
    summary_add_explanation(&summary, explanation);
    grid_print(&summary, ALL_ROWS);
    report_jobs(page, result);
    report_causes(page, result);
    if (finding)
        report_mapping(page, finding->result.mapping);
    report_usage(page, &replayed);
}

static void record_job(struct record record, const struct scenario_result *result, int job)
{
    const struct platform *platform = result->scenario->platform;
    const struct job_figures *figures = &result->jobs[job];
    record_text(record, "name", tenant_name(result, job));
    record_real(record, "latency_s", figures->latency_s);
    record_real(record, "alone_s", figures->alone_s);
    record_real(record, "offset_s", result->scenario->tenants.items[job].offset_s);
    record_real(record, "end_s", figures->end_s);
    record_integer(record, "runs", figures->runs);
    if (result->offset_count > 0) {
        record_real(record, "mean_s", figures->mean_s);
        record_real(record, "worst_s", figures->worst_s);
    }
    const struct record causes = record_array(record, "slowed_by");
    EACH (interference, figures->interferences) {
        const struct record cause = record_object(causes, NULL);
        record_text(cause, "name", tenant_name(result, interference->tenant));
        if (interference->channel == NONE) {
            record_text(cause, "accelerator", platform->nodes.items[interference->accelerator].name);
        } else {
            record_text(cause, "from", channel_end(platform, interference->channel, 0));
            record_text(cause, "to", channel_end(platform, interference->channel, 1));
        }
        record_real(cause, "time_s", interference->time_s);
    }
}

void record_scenario(struct record root, const struct scenario_result *result,
                     const struct explanation *explanation, const struct finding *finding)
{
    const struct replayed replayed = replayed_scenario(result);
    record_text(root, "scenario", result->scenario->name);
    record_latency(root, &replayed);
    if (result->offset_count > 0)
        record_integer(root, "offsets", result->offset_count);
    const struct record jobs = record_array(root, "jobs");
    for (int job = 0; job < result->scenario->job_count; job++)
        record_job(record_object(jobs, NULL), result, job);
    if (finding) {
        record_text(root, "job", tenant_name(result, searched_job(result, finding)));
        record_finding(root, finding);
    }
    record_explanation(root, explanation);
    record_usage(root, &replayed);
}
