/* What the choice of a machine, or its division among jobs, adds to a report. */
#include <math.h>

#include "mapping/file/file.h"
#include "study/allocation/allocation.h"
#include "study/printable.h"
#include "study/report/views/result/parts.h"
#include "study/scenario/scenario.h"

enum { MOST_NAMED = 6 };

static void view_machine(struct report *report, const struct result *result)
{
    const struct platform *platform = result->problem->platform;
    struct record *table = record_list(report->data, "machine");
    for (int design = 0; design < platform->designs.count; design++) {
        name_list names = {0};
        for (int a = 0; a < platform->accelerator_count; a++)
            if (result->designs[a] == design)
                PUSH(report->arena, &names, platform->nodes.items[a].name);
        if (names.count == 0)
            continue;
        struct record *row = record_object(table, NULL);
        record_text(row, "design", "Machine", platform->designs.items[design].name);
        record_integer(row, "count", "Built", names.count);
        struct record *places = record_list(row, "accelerators");
        EACH (name, names)
            record_text(places, NULL, NULL, *name);
        const name_list named = {names.items, names.count < MOST_NAMED ? names.count : MOST_NAMED};
        record_text(row, NULL, "Where",
                    arena_printf(report->arena, "%s%s", names_join(named, ", ", report->arena),
                                 named.count < names.count ? ", ..." : ""));
    }
    report_spaced_table(report, (struct table_view){table});
}

static void record_standing(struct record *row, const char *name, const struct standing *standing,
                            const struct allocation_result *allocation)
{
    const bool fits = isfinite(standing->overshoot);
    record_text(row, "name", "Compared", name);
    record_figure(row, "latency_s", allocation->sums_responses ? "Responses, summed" : "Latency",
                  UNIT_SECONDS, fits ? standing->latency_s : NAN);
    if (allocation->jobs.count > 0)
        record_figure(row, "missed", "Missed", UNIT_NUMBER, fits ? standing->missed : NAN);
    record_figure(row, "cost", isnan(allocation->standing.cost) ? NULL : "Cost", UNIT_NUMBER,
                  fits ? standing->cost : NAN);
    record_figure(row, "energy_j", isnan(allocation->standing.energy_j) ? NULL : "Energy", UNIT_JOULES,
                  fits ? standing->energy_j : NAN);
    record_bool(row, "is_allowed", standing->overshoot == 0);
    record_text(row, NULL, "Allowed",
                !fits                     ? "no mapping"
                : standing->overshoot > 0 ? "misses a limit"
                                          : "yes");
}

static void view_compared(struct report *report, const struct allocation_result *allocation)
{
    struct record *table = record_list(report->data, "compared");
    record_standing(record_object(table, NULL), "found", &allocation->standing, allocation);
    if (allocation->jobs.count > 0)
        record_standing(record_object(table, NULL), "mapped apart", &allocation->apart, allocation);
    EACH (baseline, allocation->baselines)
        record_standing(record_object(table, NULL), baseline->name, &baseline->standing, allocation);
    report_spaced_table(report, (struct table_view){table});
}

void view_allocation(struct report *report, const struct result *result)
{
    const struct allocation_result *allocation = result->allocation;
    view_machine(report, result);
    view_compared(report, allocation);
    if (allocation->jobs.count == 0)
        return;
    struct record *mappings = record_object(report->data, "mappings");
    EACH (number, allocation->jobs) {
        const struct job *job = &result->problem->scenario->jobs.items[*number];
        if (report->needs_data)
            record_setting(mappings, job->name, mapping_to_settings(job->mapping, report->arena));
        if (allocation->jobs.count == 1)
            continue;
        const struct platform *platform = job->mapping->platform;
        bool *is_used = NEW_ARRAY(report->arena, bool, platform->accelerator_count);
        mapping_mark_used(job->mapping, is_used);
        name_list names = {0};
        for (int a = 0; a < platform->accelerator_count; a++)
            if (is_used[a])
                PUSH(report->arena, &names, platform->nodes.items[a].name);
        if (number == allocation->jobs.items)
            report_blank_line(report);
        report_line(report, "Job %s runs on %s.", text_clip(job->name, NAME_WIDTH, report->arena),
                    text_clip(names_join(names, ", ", report->arena), 3 * NAME_WIDTH, report->arena));
    }
}
