/* Mappings stay in the order given. The last column marks the fastest, or says why one has no latency. */
#include "study/report/views/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/report/views/workload.h"
#include "study/request.h"

struct digest digest_of(const char *name, const struct evaluation *evaluation)
{
    struct digest digest = {
        .name = name,
        .latency_s = evaluation->timeline.latency_s,
        .latency_no_contention_s = evaluation->metrics.latency_no_contention_s,
        .lower_bound_s = evaluation->metrics.lower_bound_s,
        .steady_per_s = evaluation->metrics.steady_throughput_per_s,
        .traffic_bytes = evaluation->timeline.traffic_bytes,
    };
    for (int i = 0; i < evaluation->mapping->platform->accelerator_count; i++)
        digest.peak_memory_bytes = max_int64(digest.peak_memory_bytes, evaluation->memory[i].peak_bytes);
    return digest;
}

/* Not finite where the bound is 0. */
static double gap_to_bound(const struct digest *digest)
{
    return digest->latency_s / digest->lower_bound_s - 1;
}

static void add_row(struct grid *grid, const struct digest *digest, double least_s)
{
    struct arena *arena = grid->page->arena;
    if (digest->error) {
        GRID_ROW(grid, digest->name, "none", NULL, NULL, NULL, NULL,
                 request_spell(error_message(digest->error).text, arena));
        return;
    }
    const double latency_s = digest->latency_s;
    GRID_ROW(grid, digest->name, time_text(latency_s).text,
             isfinite(gap_to_bound(digest)) ? text_percent(gap_to_bound(digest), 1, arena) : "none",
             text_percent(latency_s - digest->latency_no_contention_s, latency_s, arena),
             size_text(digest->traffic_bytes).text, size_text(digest->peak_memory_bytes).text,
             latency_s == least_s ? "fastest" : NULL);
}

void report_comparison(const struct page *page, const struct workload *workload,
                       const struct platform *platform, digest_list digests)
{
    page_line(page, "%s (%s, batch %" PRId64 ") on %s", workload->name, workload->dtype->name,
              workload->batch, platform->name);
    page_blank_line(page);
    double least_s = INFINITY;
    EACH (digest, digests)
        if (!digest->error)
            least_s = fmin(least_s, digest->latency_s);
    struct grid grid =
        GRID(page, "Mapping", ">Latency", ">Gap to bound", ">Contention", ">Traffic", ">Peak memory", "");
    EACH (digest, digests)
        add_row(&grid, digest, least_s);
    grid_print(&grid, ALL_ROWS);
}

void record_digest(struct record entry, const struct digest *digest)
{
    if (digest->error) {
        record_text(entry, "error", request_spell(error_message(digest->error).text, entry.arena));
        record_integer(entry, "exit_code", digest->error->kind);
        return;
    }
    record_real(entry, "latency_s", digest->latency_s);
    record_real(entry, "latency_no_contention_s", digest->latency_no_contention_s);
    record_real(entry, "lower_bound_s", digest->lower_bound_s);
    record_real(entry, "gap_to_bound", gap_to_bound(digest));
    record_integer(entry, "traffic_bytes", digest->traffic_bytes);
    record_integer(entry, "peak_memory_bytes", digest->peak_memory_bytes);
    if (digest->steady_per_s > 0)
        record_real(entry, "steady_throughput_per_s", digest->steady_per_s);
}

void record_comparison(struct record root, const struct workload *workload, const struct platform *platform,
                       digest_list digests)
{
    record_workload_heading(root, workload);
    record_text(root, "platform", platform->name);
    struct record mappings = record_array(root, "mappings");
    EACH (digest, digests) {
        struct record entry = record_object(mappings, NULL);
        record_text(entry, "name", digest->name);
        record_digest(entry, digest);
    }
}
