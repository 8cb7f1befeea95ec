/* The answer comes first, with the figures that say how good it is; then the mapping; then where the time
 * went. Every table has a limit on its lines and its width, which together make one screen. */
#include "study/report/views/simulation.h"

#include <inttypes.h>
#include <math.h>

#include "mapping/file/file.h"
#include "mapping/parallel/blocks.h"
#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/report/views/mapping.h"
#include "study/report/views/plans.h"
#include "study/report/views/timeline.h"
#include "study/report/views/workload.h"
#include "study/request.h"

enum { NAME_WIDTH = 24 };

static double samples_per_s(const struct evaluation *evaluation)
{
    return (double)evaluation->mapping->workload->batch / evaluation->timeline.latency_s;
}

static double tokens_per_s(const struct evaluation *evaluation, struct arena *arena)
{
    return batch_tokens(evaluation->mapping->workload, arena) / evaluation->timeline.latency_s;
}

static void report_title(const struct page *page, const struct mapping *mapping,
                         const struct finding *finding)
{
    struct arena *arena = page->arena;
    const struct workload *workload = mapping->workload;
    const char *origin = "";
    if (finding)
        origin =
            arena_printf(arena, ", mapped by %s with seed %" PRId64, finding->result.method, finding->seed);
    page_line(page, "%s (%s, batch %" PRId64 ") on %s%s", text_clip(workload->name, NAME_WIDTH, arena),
              workload->dtype->name, workload->batch, text_clip(mapping->platform->name, NAME_WIDTH, arena),
              origin);
    if (workload->note)
        page_line(page, "%s", workload->note ? request_spell(workload->note, arena) : NULL);
    if (finding && mapping->run_settings.mode == MODE_TRAINING && workload->batch == 1)
        page_line(page, "A batch of 1 cannot be cut among data ranks or micro-batches; --batch gives a "
                        "step's whole batch.");
    if (finding && finding->result.interrupted)
        page_line(page, "The search was interrupted: this is the best mapping so far.");
    page_blank_line(page);
}

static void summary_add_baseline(struct grid *summary, double latency_s, double baseline_s)
{
    struct arena *arena = summary->page->arena;
    if (!isfinite(baseline_s)) {
        GRID_ROW(summary, "Baseline", "none", "the baseline mapping does not fit");
        return;
    }
    const char *remark = "this mapping takes the same time";
    if (latency_s != baseline_s)
        remark = arena_printf(arena, "this mapping takes %s %s time",
                              text_percent(fabs(baseline_s - latency_s), baseline_s, arena),
                              latency_s < baseline_s ? "less" : "more");
    GRID_ROW(summary, "Baseline", time_text(baseline_s).text, remark);
}

static void summary_add_bound(struct grid *summary, double latency_s, double bound_s)
{
    const char *remark = "no mapping is faster";
    if (bound_s > 0)
        remark = arena_printf(summary->page->arena, "%s; this one takes %.2fx as long", remark,
                              latency_s / bound_s);
    GRID_ROW(summary, "Lower bound", time_text(bound_s).text, remark);
}

/* Four significant digits at least, and no exponent for what a machine can do. */
static const char *rate_text(double per_s, struct arena *arena)
{
    if (!isfinite(per_s))
        return "unbounded";
    if (per_s >= 999.95 && per_s < 1e15)
        return arena_printf(arena, "%s/s", count_text(llround(per_s)).text);
    return arena_printf(arena, "%.4g/s", per_s);
}

static void summary_add_estimate(struct grid *summary, const struct finding *finding)
{
    const struct search_result *result = &finding->result;
    struct arena *arena = summary->page->arena;
    const char *remark = arena_printf(arena, "%s, %s", text_counted(result->evaluations, "evaluation", arena),
                                      text_counted(result->simulations, "simulation", arena));
    if (result->compared_pairs > 0)
        remark = arena_printf(arena, "%s; replay overturned %s of %s", remark,
                              count_text(result->overturned_pairs).text,
                              text_counted(result->compared_pairs, "pair", arena));
    const char *estimate = "none";
    if (!isnan(result->estimate_s))
        estimate = finding->is_for_throughput
                       ? rate_text((double)result->mapping->workload->batch / result->estimate_s, arena)
                       : arena_printf(arena, "%s", time_text(result->estimate_s).text);
    GRID_ROW(summary, "Estimate", estimate, remark);
}

static const char *training_remark(const struct evaluation *evaluation, struct arena *arena)
{
    const double day_s = 86400;
    const double per_s = tokens_per_s(evaluation, arena);
    if (!isfinite(per_s))
        return "samples, in training";
    return arena_printf(arena, "samples, in training; tokens %s, or a trillion in %.4g days",
                        rate_text(per_s, arena), 1e12 / per_s / day_s);
}

static void summary_add_regime(struct grid *summary, const struct evaluation *evaluation)
{
    struct arena *arena = summary->page->arena;
    const struct run_settings *run_settings = &evaluation->mapping->run_settings;
    const bool trains = run_settings->mode == MODE_TRAINING;
    if (trains || evaluation->metrics.steady_throughput_per_s > 0)
        GRID_ROW(summary, "Throughput",
                 rate_text(trains ? samples_per_s(evaluation) : evaluation->metrics.steady_throughput_per_s,
                           arena),
                 trains ? training_remark(evaluation, arena) : "samples, once the pipeline is full");
    if (!trains && run_settings->microbatches == 1)
        return;
    const char *order = trains && run_settings->microbatches > 1
                            ? arena_printf(arena, ", %s", run_settings->schedule->name)
                            : "";
    const char *zero =
        run_settings->zero != ZERO_NONE ? arena_printf(arena, ", ZeRO %d", (int)run_settings->zero) : "";
    GRID_ROW(summary, "Bubble", text_percent(evaluation->metrics.bubble, 1, arena),
             arena_printf(arena, "of the time without compute; %s, %s micro-batch%s%s%s%s",
                          text_counted(evaluation->staging->stages.count, "stage", arena),
                          count_text(run_settings->microbatches).text,
                          run_settings->microbatches == 1 ? "" : "es", order, zero,
                          evaluation->staging->segments.count > 0 ? ", recomputing" : ""));
}

static double fullness(const struct evaluation *evaluation, int accelerator)
{
    int64_t memory_bytes = evaluation->mapping->platform->nodes.items[accelerator].memory_bytes;
    return memory_bytes > 0 ? (double)evaluation->memory[accelerator].peak_bytes / (double)memory_bytes : 0;
}

/* Of the accelerator that is nearest to full. */
static void summary_add_memory(struct grid *summary, const struct evaluation *evaluation)
{
    struct arena *arena = summary->page->arena;
    const struct platform *platform = evaluation->mapping->platform;
    int fullest = 0;
    for (int i = 1; i < platform->accelerator_count; i++)
        if (fullness(evaluation, i) > fullness(evaluation, fullest))
            fullest = i;
    const struct node *node = &platform->nodes.items[fullest];
    GRID_ROW(summary, "Peak memory", size_text(evaluation->memory[fullest].peak_bytes).text,
             arena_printf(arena, "on %s, %s of its %s", text_clip(node->name, NAME_WIDTH, arena),
                          text_percent(fullness(evaluation, fullest), 1, arena),
                          size_text(node->memory_bytes).text));
}

void report_simulation(const struct page *page, const struct evaluation *evaluation,
                       const struct explanation *explanation, const struct finding *finding)
{
    const struct replayed replayed = replayed_simulation(evaluation, page->arena);
    double latency_s = evaluation->timeline.latency_s;
    report_title(page, evaluation->mapping, finding);
    struct grid summary = summary_start(page, &replayed);
    if (finding)
        summary_add_baseline(&summary, latency_s, finding->result.baseline_s);
    summary_add_bound(&summary, latency_s, evaluation->metrics.lower_bound_s);
    if (finding)
        summary_add_estimate(&summary, finding);
    summary_add_regime(&summary, evaluation);
    summary_add_contention(&summary, &replayed);
    summary_add_explanation(&summary, explanation);
    summary_add_memory(&summary, evaluation);
    grid_print(&summary, ALL_ROWS);
    if (finding)
        report_plans(page, &finding->result);
    const struct parallel *parallel = parallel_of(evaluation->mapping);
    if (parallel) {
        page_blank_line(page);
        page_line(page, "Plan: %s", parallel_text(parallel, page->arena));
    }
    if (!parallel || !finding)
        report_mapping(page, evaluation->mapping);
    report_usage(page, &replayed);
}

void record_finding(struct record root, const struct finding *finding)
{
    const struct search_result *result = &finding->result;
    record_text(root, "method", result->method);
    record_integer(root, "seed", finding->seed);
    record_real(root, "estimate_s", result->estimate_s);
    record_real(root, "baseline_s", result->baseline_s);
    record_integer(root, "evaluations", result->evaluations);
    record_integer(root, "simulations", result->simulations);
    record_integer(root, "compared_pairs", result->compared_pairs);
    record_integer(root, "overturned_pairs", result->overturned_pairs);
    record_bool(root, "interrupted", result->interrupted);
    record_plans(root, result);
    record_setting(root, "mapping", mapping_to_settings(result->mapping, root.arena));
}

void record_simulation(struct record root, const struct evaluation *evaluation,
                       const struct explanation *explanation, const struct finding *finding)
{
    const struct replayed replayed = replayed_simulation(evaluation, root.arena);
    record_workload_heading(root, evaluation->mapping->workload);
    record_latency(root, &replayed);
    record_real(root, "lower_bound_s", evaluation->metrics.lower_bound_s);
    record_text(root, "mode", mode_names[evaluation->mapping->run_settings.mode]);
    record_integer(root, "microbatches", evaluation->mapping->run_settings.microbatches);
    record_integer(root, "stages", evaluation->staging->stages.count);
    record_real(root, "bubble", evaluation->metrics.bubble);
    record_real(root, "throughput_per_s", samples_per_s(evaluation));
    record_real(root, "tokens_per_s", tokens_per_s(evaluation, root.arena));
    if (evaluation->metrics.steady_throughput_per_s > 0)
        record_real(root, "steady_throughput_per_s", evaluation->metrics.steady_throughput_per_s);
    if (finding)
        record_finding(root, finding);
    record_explanation(root, explanation);
    record_usage(root, &replayed);
}
