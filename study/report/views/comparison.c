/* Mappings stay in the order given. The last column marks the fastest, or says why one has no latency. */
#include "study/report/views/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "study/report/views/basis.h"
#include "study/report/views/describe/workload.h"
#include "study/report/views/metrics.h"

void record_compared(struct record *row, const struct compared_mapping *mapping)
{
    const struct metrics *metrics = &mapping->metrics;
    const int first = row->entries.count;
    record_metric_column(row, "latency_s", metrics)->shown = mapping->error ? "none" : NULL;
    record_metric_column(row, "gap_to_bound", metrics)->shown =
        isfinite(metrics->gap_to_bound) ? NULL : "none";
    record_figure(row, NULL, "Contention", UNIT_SHARE, contention_share(metrics));
    record_metric_column(row, "traffic_bytes", metrics);
    record_metric_column(row, "peak_memory_bytes", metrics);
    record_result_metrics(row, metrics);
    if (!mapping->error)
        return;
    for (int i = first + 1; i < row->entries.count; i++) {
        row->entries.items[i].key = NULL;
        row->entries.items[i].shown = "";
    }
    record_text(row, "error", NULL, request_spell_error(mapping->error, row->arena));
    record_integer(row, "exit_code", NULL, mapping->error->kind);
}

void view_comparison(struct report *report, const struct problem *problem, compared_list mappings,
                     const struct basis *basis)
{
    const struct workload *workload = problem->workload;
    record_workload_heading(report->data, workload);
    record_text(report->data, "platform", NULL, problem->platform->name);
    report_line(report, "%s (%s, batch %" PRId64 ") on %s", workload->name, workload->dtype->name,
                workload->batch, problem->platform->name);
    view_basis(report, basis);
    double least_s = INFINITY;
    EACH (mapping, mappings)
        least_s = fmin(least_s, mapping->metrics.latency_s);
    struct record *table = record_list(report->data, "mappings");
    EACH (mapping, mappings) {
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "Mapping", mapping->name);
        record_compared(row, mapping);
        record_text(row, NULL, "",
                    mapping->error ? request_spell_error(mapping->error, report->arena)
                    : mapping->metrics.latency_s == least_s ? "fastest"
                                                            : "");
    }
    report_spaced_table(report, (struct table_view){table});
    report_notes(report, problem_notes(problem, report->arena));
}
