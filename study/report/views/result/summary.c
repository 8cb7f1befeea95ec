/* The summary of a result. Most rows have a remark of their own making. A figure that has a remark in
 * metric_fields and no row here gets one at the end. The explanation's keys are added with its rows. */
#include <math.h>
#include <string.h>

#include "mapping/bound/bound.h"
#include "sim/io/quantity.h"
#include "study/analysis/explanation.h"
#include "study/printable.h"
#include "study/report/views/metrics.h"
#include "study/report/views/result/parts.h"

enum { CLASS_WIDTH = 14 };

/* A smaller gain would be shown as 0.0%. */
static const double least_gain = 0.0005;

struct summary_table {
    const struct result *result;
    const struct metrics *metrics;
    struct record *table, *data;
    name_list labels;
    struct arena *arena;
};

/* `unknown` is shown in place of a figure that is not finite. */
static void add_row(struct summary_table *summary, const char *label, enum figure_unit unit, double figure,
                    const char *unknown, const char *remark)
{
    struct record *row = record_object(summary->table, NULL);
    record_text(row, NULL, "", label);
    record_figure(row, NULL, "", unit, figure)->shown = isfinite(figure) ? NULL : unknown;
    record_text(row, NULL, "", remark);
    PUSH(summary->arena, &summary->labels, label);
}

static void add_metric(struct summary_table *summary, const char *key, const char *remark)
{
    const struct metric_field *field = metric_field(key);
    add_row(summary, field->label, field->unit, metric_get(summary->metrics, field), NULL, remark);
}

static void add_baseline(struct summary_table *summary, double baseline_s)
{
    const double latency_s = summary->metrics->latency_s;
    const char *remark =
        isfinite(baseline_s) ? "this mapping takes the same time" : "the baseline mapping does not fit";
    if (isfinite(baseline_s) && latency_s != baseline_s)
        remark = arena_printf(summary->arena, "this mapping takes %s %s time",
                              text_percent(fabs(baseline_s - latency_s), baseline_s, summary->arena),
                              latency_s < baseline_s ? "less" : "more");
    if (isnan(baseline_s))
        remark = request_spell("not simulated; " OPTION("method") " baseline gives it", summary->arena);
    add_row(summary, "Baseline", UNIT_SECONDS, baseline_s, isnan(baseline_s) ? "-" : "none", remark);
}

static void add_bound(struct summary_table *summary)
{
    const struct metrics *metrics = summary->metrics;
    const struct mapping *mapping = summary->result->evaluation->mapping;
    const char *claim = bound_scope_of(mapping).weights == WEIGHTS_STREAMED
                            ? "none that streams all weights is faster"
                            : "no mapping is faster";
    add_metric(summary, "lower_bound_s",
               metrics->lower_bound_s > 0 ? arena_printf(summary->arena, "%s; this one takes %.2fx as long",
                                                         claim, metrics->latency_s / metrics->lower_bound_s)
                                          : claim);
    if (metrics->untiled_bound_s > metrics->lower_bound_s && !mapping_waits_for_room(mapping))
        add_metric(summary, "untiled_bound_s",
                   arena_printf(summary->arena, "none without tiles is faster; this one takes %.2fx as long",
                                metrics->latency_s / metrics->untiled_bound_s));
    if (metrics->design_bound_s > metrics->lower_bound_s)
        add_metric(summary, "design_bound_s",
                   arena_printf(summary->arena,
                                "none with these designs is faster; this one takes %.2fx as long",
                                metrics->latency_s / metrics->design_bound_s));
}

static void add_least(struct summary_table *summary, const char *key, double figure)
{
    const double least = metric_get(summary->metrics, metric_field(key));
    const bool streams_all = bound_scope_of(summary->result->evaluation->mapping).weights == WEIGHTS_STREAMED;
    if (least > 0)
        add_metric(summary, key,
                   arena_printf(summary->arena, "%s takes less; this one takes %.2fx as much",
                                streams_all ? "none that streams all weights" : "no mapping",
                                figure / least));
}

static void add_energy_bounds(struct summary_table *summary, const struct objective *objective)
{
    add_least(summary, "energy_bound_j", summary->metrics->energy_j);
    if (strcmp(objective->metric, "edp_js") != 0)
        return;
    add_metric(summary, "edp_js", "the energy times the latency");
    add_least(summary, "edp_bound_js", summary->metrics->edp_js);
}

/* For a steady objective the estimate is the time of a batch in a full pipeline, and is shown as a rate. */
static void add_estimate(struct summary_table *summary, const struct search_result *search, bool is_steady)
{
    struct arena *arena = summary->arena;
    const char *remark = arena_printf(arena, "%s, %s", text_counted(search->evaluations, "evaluation", arena),
                                      text_counted(search->simulations, "simulation", arena));
    if (search->compared_pairs > 0)
        remark = arena_printf(arena, "%s; replay overturned %s of %s", remark,
                              count_text(search->overturned_pairs).text,
                              text_counted(search->compared_pairs, "pair", arena));
    add_row(summary, "Estimate", is_steady ? UNIT_RATE : UNIT_SECONDS,
            is_steady ? (double)search->mapping->workload->batch / search->estimate_s : search->estimate_s,
            isnan(search->estimate_s) ? "none" : "unbounded", remark);
}

static void add_throughput(struct summary_table *summary, bool trains)
{
    const double day_s = 86400;
    const struct metrics *metrics = summary->metrics;
    const char *remark = trains ? "samples, in training" : "samples, once the pipeline is full";
    if (trains && isfinite(metrics->tokens_per_s))
        remark = arena_printf(summary->arena, "%s; tokens %s, or a trillion in %.4g days", remark,
                              figure_text(UNIT_RATE, metrics->tokens_per_s, summary->arena),
                              1e12 / metrics->tokens_per_s / day_s);
    if (trains || metrics->steady_throughput_per_s > 0)
        add_row(summary, "Throughput", UNIT_RATE,
                trains ? metrics->throughput_per_s : metrics->steady_throughput_per_s, "unbounded", remark);
}

static void add_pipeline(struct summary_table *summary, const struct evaluation *evaluation)
{
    struct arena *arena = summary->arena;
    const struct run_settings *settings = &evaluation->mapping->run_settings;
    const bool trains = settings->mode == MODE_TRAINING;
    add_throughput(summary, trains);
    if (!trains && settings->microbatches == 1)
        return;
    const char *schedule =
        trains && settings->microbatches > 1 ? arena_printf(arena, ", %s", settings->schedule->name) : "";
    const char *zero =
        settings->zero != ZERO_NONE ? arena_printf(arena, ", ZeRO %d", (int)settings->zero) : "";
    add_metric(summary, "bubble",
               arena_printf(arena, "of the time without compute; %s, %s micro-batch%s%s%s%s",
                            text_counted(evaluation->staging->stages.count, "stage", arena),
                            count_text(settings->microbatches).text, settings->microbatches == 1 ? "" : "es",
                            schedule, zero, evaluation->staging->segments.count > 0 ? ", recomputing" : ""));
}

void record_critical_path(struct record *record, const char *key, const struct critical_path *path)
{
    struct record *times = record_object(record, key);
    record_real(times, "compute_s", path->compute_s);
    record_real(times, "transfer_s", path->transfer_s);
    record_real(times, "contention_s", path->contention_s);
    record_real(times, "delay_s", path->delay_s);
}

static void add_path(struct summary_table *summary, const struct explanation *explanation)
{
    struct arena *arena = summary->arena;
    const struct critical_path *path = &explanation->path;
    const double latency_s = summary->metrics->latency_s;
    if (!explanation->has_path) {
        record_text(summary->data, "critical_path", NULL, NULL);
        add_row(summary, "Critical path", UNIT_SHARE, NAN, "left out",
                arena_printf(arena, "over %s tasks ran", count_text(MOST_EXPLAINED_RUNS).text));
        return;
    }
    record_critical_path(summary->data, "critical_path", path);
    add_row(summary, "Critical path", UNIT_SHARE, fraction(path->compute_s, latency_s), NULL,
            arena_printf(arena, "compute, %s transfer, %s contention%s",
                         text_percent(path->transfer_s, latency_s, arena),
                         text_percent(path->contention_s, latency_s, arena),
                         path->delay_s > 0 ? arena_printf(arena, ", %s delay",
                                                          text_percent(path->delay_s, latency_s, arena))
                                           : ""));
}

static double gain_of(const struct summary_table *summary, const struct doubling *doubling)
{
    return summary->metrics->latency_s > 0 ? 1 - doubling->latency_s / summary->metrics->latency_s : 0;
}

/* The row names the two best classes of link, and the data has every class that was tried. */
static void add_doublings(struct summary_table *summary, doubling_list doublings)
{
    struct arena *arena = summary->arena;
    struct record *list = record_list(summary->data, "doublings");
    EACH (doubling, doublings) {
        struct record *entry = record_object(list, NULL);
        record_text(entry, "class", NULL, doubling->class_name);
        record_real(entry, "latency_s", doubling->latency_s);
        record_real(entry, "gain", gain_of(summary, doubling));
    }
    if (doublings.count == 0)
        return;
    const struct doubling *best = doublings.items;
    const bool gains = gain_of(summary, best) >= least_gain;
    const char *remark = gains ? arena_printf(arena, "less time at twice the bandwidth in class %s",
                                              text_clip(best->class_name, CLASS_WIDTH, arena))
                               : "from twice the bandwidth in any one class";
    if (doublings.count > 1 && gain_of(summary, best + 1) >= least_gain)
        remark =
            arena_printf(arena, "%s; %s in %s", remark, text_percent(gain_of(summary, best + 1), 1, arena),
                         text_clip(best[1].class_name, CLASS_WIDTH, arena));
    add_row(summary, "Faster links", UNIT_SHARE, gains ? gain_of(summary, best) : NAN, "no gain", remark);
}

/* `explanation` may be NULL. */
static void add_contention(struct summary_table *summary, const struct explanation *explanation)
{
    add_row(summary, "Contention", UNIT_SHARE, contention_share(summary->metrics), NULL,
            arena_printf(summary->arena, "of the latency; %s with every flow alone on its route",
                         time_text(summary->metrics->latency_no_contention_s).text));
    if (explanation) {
        add_path(summary, explanation);
        add_doublings(summary, explanation->doublings);
    }
}

static void add_energy(struct summary_table *summary, const struct energy *energy)
{
    struct arena *arena = summary->arena;
    struct record *parts = record_object(summary->data, "energy");
    record_real(parts, "total_j", energy->total_j);
    record_real(parts, "compute_j", energy->compute_j);
    record_real(parts, "idle_j", energy->idle_j);
    record_real(parts, "link_j", energy->link_j);
    add_metric(summary, "energy_j",
               arena_printf(arena, "%s computing, %s idle, %s in links",
                            text_percent(energy->compute_j, energy->total_j, arena),
                            text_percent(energy->idle_j, energy->total_j, arena),
                            text_percent(energy->link_j, energy->total_j, arena)));
}

static void add_memory(struct summary_table *summary)
{
    struct arena *arena = summary->arena;
    const struct platform *platform = summary->result->problem->platform;
    const struct node *node = &platform->nodes.items[memory_fullest(platform, summary->result->memory)];
    add_metric(summary, "peak_memory_bytes",
               arena_printf(arena, "on %s, %s of its %s", text_clip(node->name, NAME_WIDTH, arena),
                            text_percent((double)summary->metrics->peak_memory_bytes,
                                         (double)node->memory_bytes, arena),
                            size_text(node->memory_bytes).text));
}

void view_summary(struct report *report, const struct request *request, const struct result *result)
{
    struct arena *arena = report->arena;
    const struct metrics *metrics = &result->metrics;
    const struct search_result *search = result->evaluation ? result->search : NULL;
    struct summary_table summary = {result, metrics, table_create(arena), report->data, .arena = arena};
    add_metric(&summary, "latency_s",
               arena_printf(arena, "simulated, with %s of traffic%s", size_text(metrics->traffic_bytes).text,
                            result->timeline->detail == DETAIL_FOLDED ? " and collectives folded" : ""));
    if (search)
        add_baseline(&summary, search->baseline_s);
    if (result->evaluation)
        add_bound(&summary);
    if (search)
        add_estimate(&summary, search, search_objective(&request->search)->is_steady);
    if (result->evaluation)
        add_pipeline(&summary, result->evaluation);
    if (request->is_brief) {
        record_text(report->data, "steady_throughput_per_s", NULL, NULL);
        record_text(report->data, "critical_path", NULL, NULL);
        record_text(report->data, "doublings", NULL, NULL);
    } else {
        add_contention(&summary, result->explanation);
    }
    if (result->explanation && result->explanation->energy.is_known)
        add_energy(&summary, &result->explanation->energy);
    if (search && search_objective(&request->search)->energy_power > 0)
        add_energy_bounds(&summary, search_objective(&request->search));
    if (result->evaluation)
        add_memory(&summary);
    for (const struct metric_field *field = metric_fields; field->key; field++)
        if (field->remark && !isnan(metric_get(metrics, field)) &&
            !names_contain(summary.labels, field->label))
            add_metric(&summary, field->key, field->remark);
    report_spaced_table(report, (struct table_view){summary.table, .topic = "summary"});
}
