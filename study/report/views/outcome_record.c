/* An outcome as JSON. A row repeats the figures of its first method against its first reference at its top
 * level, so that the plain question needs no digging. */
#include <math.h>

#include "study/report/views/outcome.h"

static void record_comparison(struct record parent, const struct outcome *outcome, int row, int method,
                              int reference)
{
    const struct comparison comparison = outcome_compare(outcome, row, method, reference);
    record_text(parent, "reference", contender_name(outcome->experiment, reference));
    record_real(parent, "reference_s", comparison.reference_s);
    record_real(parent, "reduction", comparison.reduction);
    record_real(parent, "speedup", comparison.speedup);
}

static void record_score(struct record parent, const struct outcome_report *report, int row, int contender)
{
    const struct score score = outcome_score(report->outcome, row, contender);
    record_text(parent, "method", report->outcome->experiment->contenders.items[contender].method);
    record_real(parent, "latency_s", score.latency_s);
    record_real(parent, "fastest_s", score.fastest_s);
    record_real(parent, "slowest_s", score.slowest_s);
    record_integer(parent, "seed", score.median->seed);
    record_text(parent, "mapping_file", outcome_mapping_file(report, row, contender));
    record_text(parent, "command", outcome_command(report, row, contender));
}

static void record_contender(struct record entry, const struct outcome_report *report, int row, int contender)
{
    const struct outcome *outcome = report->outcome;
    record_text(entry, "name", contender_name(outcome->experiment, contender));
    record_score(entry, report, row, contender);
    struct record trials = record_array(entry, "seeds");
    EACH (trial, outcome_standing(outcome, row, contender)->trials) {
        struct record item = record_object(trials, NULL);
        record_integer(item, "seed", trial->seed);
        record_real(item, "latency_s", trial->latency_s);
        record_real(item, "latency_no_contention_s", trial->latency_no_contention_s);
    }
    if (contender < outcome->experiment->reference_count)
        return;
    record_bool(entry, "contention", outcome->experiment->contenders.items[contender].contention);
    record_real(entry, "gain", outcome_gain(outcome, row, contender));
    struct record against = record_array(entry, "against");
    for (int reference = 0; reference < outcome->experiment->reference_count; reference++)
        record_comparison(record_object(against, NULL), outcome, row, contender, reference);
}

static void record_row(struct record entry, const struct outcome_report *report, int row)
{
    const struct experiment *experiment = report->outcome->experiment;
    record_text(entry, "name", experiment->rows.items[row].name);
    record_text(entry, "experiment", experiment->name);
    record_text(entry, "group", experiment->groups.items[experiment->rows.items[row].group]);
    record_comparison(entry, report->outcome, row, experiment->reference_count, 0);
    record_score(entry, report, row, experiment->reference_count);
    record_real(entry, "lower_bound_s", outcome_bound_s(report->outcome, row));
    struct record references = record_array(entry, "references");
    struct record methods = record_array(entry, "methods");
    for (int i = 0; i < experiment->contenders.count; i++)
        record_contender(record_object(i < experiment->reference_count ? references : methods, NULL), report,
                         row, i);
}

static void record_means(struct record means, const struct outcome *outcome)
{
    const summary_list summaries = outcome_summaries(outcome, means.arena);
    EACH (summary, summaries) {
        struct record entry = record_object(means, NULL);
        record_text(entry, "group", summary_group(outcome->experiment, summary));
        record_text(entry, "method", contender_name(outcome->experiment, summary->method));
        record_text(entry, "reference", contender_name(outcome->experiment, summary->reference));
        record_integer(entry, "row_count", summary->row_count);
        record_real(entry, "mean", summary->mean);
        record_real(entry, "largest", summary->largest);
        record_real(entry, "published", summary->published ? summary->published->value : NAN);
    }
}

void record_outcome(struct record experiments, struct record rows, const struct outcome_report *report)
{
    const struct experiment *experiment = report->outcome->experiment;
    struct record entry = record_object(experiments, NULL);
    record_text(entry, "name", experiment->name);
    record_text(entry, "title", experiment->title);
    struct record notes = record_array(entry, "notes");
    EACH (note, report->notes)
        record_text(notes, NULL, *note);
    if (report->chart_note)
        record_text(notes, NULL, report->chart_note);
    record_text(entry, "measure", measure_names[experiment->measure]);
    record_text(entry, "folder", report->folder);

    record_means(record_array(entry, "means"), report->outcome);
    for (int row = 0; row < experiment->rows.count; row++)
        record_row(record_object(rows, NULL), report, row);
}
