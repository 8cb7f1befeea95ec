/* Mappings stay in the order given. The last column marks the fastest, or says why one has no latency. */
#include "cli/report/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "cli/report/text.h"
#include "cli/report/workload.h"
#include "sim/base/number.h"
#include "sim/base/quantity.h"

struct contender contender_of(const char *name, const struct simulation *simulation)
{
    struct contender contender = {
        .name = name,
        .latency_s = simulation->timeline.latency_s,
        .latency_no_contention_s = simulation->latency_no_contention_s,
        .lower_bound_s = simulation->lower_bound_s,
        .steady_per_s = simulation->steady_per_s,
        .traffic_bytes = simulation->timeline.traffic_bytes,
    };
    for (int i = 0; i < simulation->mapping->platform->accelerator_count; i++)
        contender.peak_memory_bytes =
            max_int64(contender.peak_memory_bytes, simulation->memory[i].peak_bytes);
    return contender;
}

/* Not finite where the bound is 0. */
static double gap_to_bound(const struct contender *contender)
{
    return contender->latency_s / contender->lower_bound_s - 1;
}

static void add_row(struct grid *grid, const struct contender *contender, double least_s)
{
    struct arena *arena = grid->page->arena;
    if (contender->error) {
        GRID_ROW(grid, contender->name, "none", NULL, NULL, NULL, NULL, contender->error->message);
        return;
    }
    const double latency_s = contender->latency_s;
    GRID_ROW(grid, contender->name, time_text(latency_s).text,
             isfinite(gap_to_bound(contender)) ? text_percent(gap_to_bound(contender), 1, arena) : "none",
             text_percent(latency_s - contender->latency_no_contention_s, latency_s, arena),
             size_text(contender->traffic_bytes).text, size_text(contender->peak_memory_bytes).text,
             latency_s == least_s ? "fastest" : NULL);
}

void report_comparison(const struct page *page, const struct workload *workload,
                       const struct platform *platform, contender_list contenders)
{
    page_line(page, "%s (%s, batch %" PRId64 ") on %s", workload->name, workload->dtype->name,
              workload->batch, platform->name);
    page_blank_line(page);
    double least_s = INFINITY;
    EACH (contender, contenders)
        if (!contender->error)
            least_s = fmin(least_s, contender->latency_s);
    struct grid grid =
        GRID(page, "Mapping", ">Latency", ">Gap to bound", ">Contention", ">Traffic", ">Peak memory", "");
    EACH (contender, contenders)
        add_row(&grid, contender, least_s);
    grid_print(&grid, ALL_ROWS);
}

void record_contender(struct record entry, const struct contender *contender)
{
    if (contender->error) {
        record_text(entry, "error", contender->error->message);
        record_integer(entry, "exit_code", contender->error->kind);
        return;
    }
    record_real(entry, "latency_s", contender->latency_s);
    record_real(entry, "latency_no_contention_s", contender->latency_no_contention_s);
    record_real(entry, "lower_bound_s", contender->lower_bound_s);
    record_real(entry, "gap_to_bound", gap_to_bound(contender));
    record_integer(entry, "traffic_bytes", contender->traffic_bytes);
    record_integer(entry, "peak_memory_bytes", contender->peak_memory_bytes);
    if (contender->steady_per_s > 0)
        record_real(entry, "steady_throughput_per_s", contender->steady_per_s);
}

void record_comparison(struct record root, const struct workload *workload, const struct platform *platform,
                       contender_list contenders)
{
    record_workload_heading(root, workload);
    record_text(root, "platform", platform->name);
    struct record mappings = record_array(root, "mappings");
    EACH (contender, contenders) {
        struct record entry = record_object(mappings, NULL);
        record_text(entry, "name", contender->name);
        record_contender(entry, contender);
    }
}
