/* The jobs of a scenario: each beside the others and alone, how it kept up, and who slowed it where. */
#include <math.h>

#include "study/report/views/result/parts.h"
#include "study/scenario/scenario.h"

enum { JOB_LINES = 12, CAUSES_A_JOB = 3, CAUSES_A_JOB_ON_A_PAGE = 16, CAUSE_LINES = 9 };

/* The text has one table of causes for all the jobs, with the longest few of each. */
static void add_causes(const struct report *report, struct record *list, struct record *table,
                       const struct result *result, int job)
{
    const int most_shown = report->table_lines > 0 ? CAUSES_A_JOB_ON_A_PAGE : CAUSES_A_JOB;
    const struct scenario *scenario = result->problem->scenario;
    const struct platform *platform = scenario->platform;
    EACH (cause, result->scenario->jobs[job].interferences) {
        if (!report->needs_data && list->entries.count == most_shown)
            break;
        struct record *row = record_object(list, NULL);
        record_text(row, NULL, "Job", scenario->jobs.items[job].name)->width = NAME_WIDTH;
        record_text(row, "name", "Slowed by", scenario->jobs.items[cause->job].name)->width = NAME_WIDTH;
        if (cause->channel == NONE) {
            record_text(row, "accelerator", "On", platform->nodes.items[cause->accelerator].name)->width =
                2 * NAME_WIDTH;
        } else {
            const char *from = channel_end(platform, cause->channel, 0);
            const char *to = channel_end(platform, cause->channel, 1);
            record_text(row, "from", NULL, from);
            record_text(row, "to", NULL, to);
            record_text(row, NULL, "On", arena_printf(list->arena, "%s -> %s", from, to))->width =
                2 * NAME_WIDTH;
        }
        record_figure(row, "time_s", "By", UNIT_SECONDS, cause->time_s);
        if (list->entries.count <= most_shown)
            *record_object(table, NULL) = *row;
    }
}

/* How a job kept up. People see these in a table of their own, so `row` is given the keys alone. */
static void add_responses(struct record *row, struct record *table, const struct job *job,
                          const struct job_figures *figures)
{
    struct record *shown = record_object(table, NULL);
    record_text(shown, NULL, "Job", job->name)->width = NAME_WIDTH;
    record_figure(shown, "period_s", "Period", UNIT_SECONDS, job->period_s > 0 ? job->period_s : NAN);
    record_figure(shown, "deadline_s", "Deadline", UNIT_SECONDS, job->deadline_s > 0 ? job->deadline_s : NAN);
    record_figure(shown, "rate_per_s", "Rate", UNIT_RATE, figures->rate_per_s);
    record_figure(shown, "mean_response_s", "Mean response", UNIT_SECONDS, figures->mean_response_s);
    record_figure(shown, "worst_response_s", "Worst response", UNIT_SECONDS, figures->worst_response_s);
    record_integer(shown, "missed", "Missed", figures->missed)->shown = job->deadline_s > 0 ? NULL : "-";
    EACH (entry, shown->entries) {
        struct entry unlabelled = *entry;
        unlabelled.label = NULL;
        if (entry->key)
            PUSH(row->arena, &row->entries, unlabelled);
    }
}

/* Otherwise a response is a latency, which the text shows already. */
static bool has_releases(const struct scenario *scenario)
{
    EACH (job, scenario->jobs)
        if (job->deadline_s > 0 || job->after.count > 0)
            return true;
    return false;
}

static void view_responses(struct report *report, const struct result *result, struct record *jobs)
{
    const struct scenario *scenario = result->problem->scenario;
    const struct scenario_run *run = result->scenario;
    struct record *as_written = table_create(report->arena);
    struct record *over_offsets = table_create(report->arena);
    for (int job = 0; job < scenario->job_count; job++) {
        struct record *row = jobs->entries.items[job].record;
        record_integer(row, "priority", NULL, scenario->jobs.items[job].priority);
        add_responses(row, as_written, &scenario->jobs.items[job], &run->jobs[job]);
        if (run->over_offsets) {
            struct record *all = record_object(row, "over_offsets");
            record_integer(all, "runs", NULL, run->over_offsets[job].runs);
            add_responses(all, over_offsets, &scenario->jobs.items[job], &run->over_offsets[job]);
        }
    }
    if (!has_releases(scenario))
        return;
    report_spaced_table(report, (struct table_view){as_written, JOB_LINES, .topic = "jobs"});
    const char *title = arena_printf(report->arena, "Over %d offsets", run->offset_count);
    report_spaced_table(report,
                        (struct table_view){over_offsets, JOB_LINES, .title = title, .topic = "jobs"});
}

void view_jobs(struct report *report, const struct result *result)
{
    const struct scenario *scenario = result->problem->scenario;
    const int offset_count = result->scenario->offset_count;
    if (offset_count > 0)
        record_integer(report->data, "offsets", NULL, offset_count);
    struct record *jobs = record_list(report->data, "jobs");
    struct record *causes = table_create(report->arena);
    for (int job = 0; job < scenario->job_count; job++) {
        const struct job_figures *figures = &result->scenario->jobs[job];
        struct record *row = record_object(jobs, NULL);
        record_text(row, "name", "Job", scenario->jobs.items[job].name)->width = NAME_WIDTH;
        record_figure(row, "offset_s", "Offset", UNIT_SECONDS, scenario->jobs.items[job].offset_s);
        record_integer(row, "runs", "Runs", figures->runs);
        record_figure(row, "latency_s", "Latency", UNIT_SECONDS, figures->latency_s);
        record_figure(row, "alone_s", "Alone", UNIT_SECONDS, figures->alone_s);
        record_figure(row, NULL, "Slowdown", UNIT_RATIO, figures->latency_s / figures->alone_s);
        record_real(row, "end_s", figures->end_s);
        if (offset_count > 0) {
            record_figure(row, "mean_s", arena_printf(report->arena, "Mean of %d offsets", offset_count),
                          UNIT_SECONDS, figures->mean_s);
            record_figure(row, "worst_s", "Worst", UNIT_SECONDS, figures->worst_s);
        }
        add_causes(report, record_list(row, "slowed_by"), causes, result, job);
    }
    report_spaced_table(report, (struct table_view){jobs, JOB_LINES, .topic = "jobs"});
    view_responses(report, result, jobs);
    report_spaced_table(report, (struct table_view){causes, CAUSE_LINES, .topic = "jobs"});
}
