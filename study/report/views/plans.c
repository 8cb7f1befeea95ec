#include "study/report/views/plans.h"

#include <inttypes.h>
#include <math.h>

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"

enum { PLAN_LINES = 6 };

static const char *options_text(const struct parallel *parallel, struct arena *arena)
{
    name_list words = {0};
    if (parallel->recompute != RECOMPUTE_NONE)
        PUSH(arena, &words, recomputation_names[parallel->recompute]);
    if (parallel->sequence)
        PUSH(arena, &words, "sequence");
    if (parallel->zero != ZERO_NONE)
        PUSH(arena, &words, arena_printf(arena, "ZeRO %d", (int)parallel->zero));
    return words.count > 0 ? names_join(words, ", ", arena) : "-";
}

void report_plans(const struct page *page, const struct search_result *result)
{
    struct arena *arena = page->arena;
    if (result->plan_count == 0)
        return;
    struct grid grid =
        GRID(page, "D x T x P", ">Micro", ">Interl.", "Options", ">Step", ">Tokens/s", ">Util.", ">Memory");
    for (int p = 0; p < result->plan_count && p < PLAN_LINES; p++) {
        const struct ranked_plan *plan = &result->plans[p];
        const struct parallel *parallel = &plan->parallel;
        GRID_ROW(&grid,
                 arena_printf(arena, "%" PRId64 " x %" PRId64 " x %" PRId64, parallel->data, parallel->tensor,
                              parallel->pipeline),
                 count_text(parallel->micro_batch).text, count_text(parallel->interleave).text,
                 options_text(parallel, arena), time_text(plan->latency_s).text,
                 plan->tokens_per_s < 1e15 ? count_text(llround(plan->tokens_per_s)).text : "-",
                 isfinite(plan->utilisation) ? text_percent(plan->utilisation, 1, arena) : "-",
                 size_text(plan->peak_bytes).text);
    }
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
    if (result->metrics.latency_s < result->plans[0].latency_s)
        page_line(page, "These have the default buckets and schedule. The mapping found beats them by other "
                        "options, or other cuts.");
}

static void record_parallel(struct record record, const struct parallel *parallel)
{
    record_integer(record, "data", parallel->data);
    record_integer(record, "tensor", parallel->tensor);
    record_integer(record, "pipeline", parallel->pipeline);
    record_integer(record, "micro_batch", parallel->micro_batch);
    record_integer(record, "interleave", parallel->interleave);
    record_text(record, "recompute", recomputation_names[parallel->recompute]);
    record_bool(record, "sequence", parallel->sequence);
    record_integer(record, "zero", parallel->zero);
    if (parallel->design)
        record_text(record, "design", parallel->design);
}

void record_plans(struct record root, const struct search_result *result)
{
    if (result->plan_count == 0)
        return;
    const struct record plans = record_array(root, "plans");
    for (const struct ranked_plan *plan = result->plans; plan < result->plans + result->plan_count; plan++) {
        const struct record record = record_object(plans, NULL);
        record_parallel(record_object(record, "parallel"), &plan->parallel);
        record_real(record, "latency_s", plan->latency_s);
        record_real(record, "estimate_s", plan->estimate_s);
        record_real(record, "tokens_per_s", plan->tokens_per_s);
        record_real(record, "utilisation", plan->utilisation);
        record_integer(record, "peak_memory_bytes", plan->peak_bytes);
    }
}
