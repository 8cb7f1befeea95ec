/* Every view takes its figures from metric_fields through this file, so no two outputs can disagree. */
#include "study/report/views/metrics.h"

#include "study/request.h"

struct entry *record_metric_column(struct record *row, const char *key, const struct metrics *metrics)
{
    struct entry *entry = record_metric(row, metric_field(key), metrics);
    entry->key = NULL;
    return entry;
}

void record_metrics(struct record *record, const struct metrics *metrics)
{
    for (const struct metric_field *field = metric_fields; field->key; field++) {
        struct entry *entry = record_metric(record, field, metrics);
        entry->label = NULL;
        if (field->remark)
            record_metric_column(record, field->key, metrics)->is_optional = true;
    }
}

void record_result_metrics(struct record *record, const struct metrics *metrics)
{
    record_metrics(record, metrics);
    EACH (entry, record->entries)
        entry->is_optional |= entry->key == metric_field("steady_throughput_per_s")->key;
}

double contention_share(const struct metrics *metrics)
{
    return metrics->latency_s == 0 ? 0 : 1 - metrics->latency_no_contention_s / metrics->latency_s;
}
