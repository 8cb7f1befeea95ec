/* What a search adds to a report. The summary shows its main figures to people. */
#include <inttypes.h>
#include <math.h>

#include "mapping/file/file.h"
#include "sim/io/quantity.h"
#include "study/report/views/describe/workload.h"
#include "study/report/views/metrics.h"
#include "study/report/views/result/parts.h"

enum { CONFIGURATION_LINES = 6 };

static const char *options_text(const struct parallel *parallel, struct arena *arena)
{
    name_list words = {0};
    if (parallel->context > 1)
        PUSH(arena, &words, arena_printf(arena, "context %" PRId64, parallel->context));
    if (parallel->expert > 1)
        PUSH(arena, &words, arena_printf(arena, "expert %" PRId64, parallel->expert));
    if (parallel->last_stage.is_stated)
        PUSH(arena, &words,
             arena_printf(arena, "ends %" PRId64 " and %" PRId64, parallel->first_stage.blocks,
                          parallel->last_stage.blocks));
    if (parallel->recompute != RECOMPUTE_NONE)
        PUSH(arena, &words, recomputation_names[parallel->recompute]);
    if (parallel->sequence)
        PUSH(arena, &words, "sequence");
    if (parallel->zero != ZERO_NONE)
        PUSH(arena, &words, arena_printf(arena, "ZeRO %d", (int)parallel->zero));
    if (parallel->zero_group > 0)
        PUSH(arena, &words, arena_printf(arena, "groups of %" PRId64, parallel->zero_group));
    return words.count > 0 ? names_join(words, ", ", arena) : "-";
}

static void record_parallel(struct record *record, const struct parallel *parallel)
{
    record_integer(record, "data", NULL, parallel->data);
    record_integer(record, "tensor", NULL, parallel->tensor);
    record_integer(record, "pipeline", NULL, parallel->pipeline);
    record_integer(record, "context", NULL, parallel->context);
    record_integer(record, "expert", NULL, parallel->expert);
    if (parallel->first_stage.is_stated)
        record_integer(record, "first_stage", NULL, parallel->first_stage.blocks);
    if (parallel->last_stage.is_stated)
        record_integer(record, "last_stage", NULL, parallel->last_stage.blocks);
    record_integer(record, "micro_batch", NULL, parallel->micro_batch);
    record_integer(record, "interleave", NULL, parallel->interleave);
    record_text(record, "recompute", NULL, recomputation_names[parallel->recompute]);
    record_bool(record, "sequence", parallel->sequence);
    record_integer(record, "zero", NULL, parallel->zero);
    if (parallel->zero_group > 0)
        record_integer(record, "zero_group", NULL, parallel->zero_group);
    record_text(record, "design", NULL, parallel->design)->is_optional = true;
}

static void add_configuration(struct record *row, const struct ranked_config *ranked)
{
    const struct parallel *parallel = &ranked->parallel;
    record_parallel(record_object(row, "parallel"), parallel);
    record_text(row, NULL, "D x T x P",
                arena_printf(row->arena, "%" PRId64 " x %" PRId64 " x %" PRId64, parallel->data,
                             parallel->tensor, parallel->pipeline));
    record_integer(row, NULL, "Micro", parallel->micro_batch);
    record_integer(row, NULL, "Interl.", parallel->interleave);
    record_text(row, NULL, "Options", options_text(parallel, row->arena));
    record_figure(row, "latency_s", "Step", UNIT_SECONDS, ranked->latency_s);
    record_real(row, "estimate_s", ranked->estimate_s);
    record_figure(row, "tokens_per_s", "Tokens/s", UNIT_COUNT, ranked->tokens_per_s)->shown =
        ranked->tokens_per_s < 1e15 ? arena_text(row->arena, count_text(llround(ranked->tokens_per_s)).text)
                                    : "-";
    record_figure(row, "utilisation", "Util.", UNIT_SHARE, ranked->utilisation);
    record_bytes(row, "peak_memory_bytes", "Memory", ranked->peak_bytes);
}

static void view_configurations(struct report *report, const struct search_result *search)
{
    struct table_view view = {0};
    bool shows_ends = false;
    struct record *table = record_list(report->data, "plans");
    for (int i = 0; i < search->config_count; i++) {
        add_configuration(record_object(table, NULL), &search->configs[i]);
        if (i >= CONFIGURATION_LINES)
            continue;
        PUSH(report->arena, &view.rows, i);
        shows_ends = shows_ends || search->configs[i].parallel.last_stage.is_stated;
    }
    view.table = table;
    report_spaced_table(report, view);
    if (shows_ends)
        report_line(report, "\"ends\" gives the numbers of blocks on the first stage and on the last.");
    if (search->metrics.latency_s < search->configs[0].latency_s)
        report_line(report, "These have the default buckets and schedule. The mapping found beats them by "
                            "other options, or other cuts.");
}

static void view_own_steps(struct report *report, const struct own_figures *own)
{
    struct record *table = record_list(report->data, "own_steps");
    for (int step = 0; step < own->step_count; step++) {
        struct record *row = record_object(table, NULL);
        record_integer(row, "step", "After step", step + 1);
        record_figure(row, "latency_s", "Own latency", UNIT_SECONDS, own->steps_s[step]);
    }
    report_spaced_table(report, (struct table_view){table});
}

void view_search(struct report *report, const struct request *request, const struct search_result *search)
{
    struct record *data = report->data;
    record_text(data, "method", NULL, search->method);
    record_integer(data, "seed", NULL, request->search.seed);
    record_real(data, "estimate_s", search->estimate_s);
    record_real(data, "baseline_s", search->baseline_s);
    record_integer(data, "evaluations", NULL, search->evaluations);
    record_integer(data, "simulations", NULL, search->simulations);
    record_integer(data, "compared_pairs", NULL, search->compared_pairs);
    record_integer(data, "overturned_pairs", NULL, search->overturned_pairs);
    record_bool(data, "interrupted", search->interrupted);
    if (search->config_count > 0)
        view_configurations(report, search);
    if (search->own.step_count > 0)
        view_own_steps(report, &search->own);
    if (report->needs_data)
        record_setting(data, "mapping", mapping_to_settings(search->mapping, report->arena));
}

void view_search_alone(struct report *report, const struct request *request,
                       const struct search_result *search)
{
    const struct mapping *mapping = search->mapping;
    const struct metric_field *ranked = metric_field(search_objective(&request->search)->metric);
    record_workload_heading(report->data, mapping->workload);
    report_notes(report, mapping->workload->notes);
    record_text(report->data, "platform", NULL, mapping->platform->name);
    record_text(report->data, "mode", NULL, mode_names[mapping->run_settings.mode]);
    record_integer(report->data, "microbatches", NULL, mapping->run_settings.microbatches);
    record_result_metrics(report->data, &search->metrics);
    report_line(report, "The search was interrupted: this is the best mapping so far.");
    report_line(report, "%s",
                request_spell("Its replay is slow, so this report is short, and only " OPTION(
                                  "output") " is written. simulate gives the rest.",
                              report->arena));
    report_blank_line(report);
    const double figure = metric_get(&search->metrics, ranked);
    report_line(report, "%s  %s", ranked->label,
                isfinite(figure) ? figure_text(ranked->unit, figure, report->arena) : "not simulated yet");
    view_search(report, request, search);
    view_mapping(report, mapping);
}
