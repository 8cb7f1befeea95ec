/* The text shows the few links and accelerators that are busiest, and the data has them all. */
#include <math.h>

#include "study/analysis/link_load.h"
#include "study/printable.h"
#include "study/report/views/result/parts.h"
#include "study/report/views/tally.h"

enum { LINK_LINES = 4, ACCELERATOR_LINES = 8, NODE_WIDTH = 18, BAR_WIDTH = 20 };

struct usage {
    const struct result *result;
    struct link_loads links;
};

static void fill_link(struct record *row, const struct usage *usage, int channel)
{
    const struct result *result = usage->result;
    struct arena *arena = row->arena;
    const struct platform *platform = result->problem->platform;
    const struct link *link = channel_link(platform, channel);
    const char *from = channel_end(platform, channel, 0);
    const char *to = channel_end(platform, channel, 1);
    record_text(row, "from", NULL, from);
    record_text(row, "to", NULL, to);
    record_text(row, NULL, "Busiest links",
                arena_printf(arena, "%s %s %s", text_clip(from, NODE_WIDTH, arena),
                             link->half_duplex ? "<->" : "->", text_clip(to, NODE_WIDTH, arena)));
    record_text(row, "class", "Class", link->class_name)->width = NODE_WIDTH;
    record_bool(row, "half_duplex", link->half_duplex);
    record_bytes(row, "bytes", "Carried", result->timeline->channels[channel].bytes);
    record_figure(row, "busy_s", "Busy", UNIT_SECONDS, result->timeline->channels[channel].busy_s);
    record_figure(row, "utilisation", "Utilisation", UNIT_SHARE, usage->links.loads[channel]);
    const double speed = usage->links.speeds[channel / 2];
    record_figure(row, "mean_speed", "Slowed to", UNIT_SHARE, speed == 1 ? NAN : speed)->is_optional = true;
}

static const char *time_bar(const struct accelerator_time *time, double latency_s, struct arena *arena)
{
    char *bar = NEW_ARRAY(arena, char, BAR_WIDTH + 1);
    for (int i = 0; i < BAR_WIDTH; i++) {
        const double at_s = latency_s * (i + 0.5) / BAR_WIDTH;
        bar[i] = "#~."[(at_s >= time->compute_s) + (at_s >= time->compute_s + time->waiting_s)];
    }
    return bar;
}

const char *result_design_name(const struct result *result, int accelerator)
{
    const struct platform *platform = result->problem->platform;
    const int_list offered = platform->nodes.items[accelerator].designs;
    int design = result->designs ? result->designs[accelerator] : NONE;
    if (design == UNBUILT)
        return NULL;
    if (design == NONE && offered.count == 1)
        design = offered.items[0];
    return design == NONE ? NULL : platform->designs.items[design].name;
}

/* The data has seconds, and people see their share of the latency. */
static void add_time(struct record *row, const char *key, const char *label, double time_s, double latency_s)
{
    record_figure(row, key, label, UNIT_SECONDS, time_s)->shown = text_percent(time_s, latency_s, row->arena);
}

static void fill_accelerator(struct record *row, const struct usage *usage, int accelerator)
{
    const struct result *result = usage->result;
    const struct platform *platform = result->problem->platform;
    const struct accelerator_time *time = &result->timeline->accelerators[accelerator];
    const double latency_s = result->timeline->latency_s;
    record_text(row, "name",
                platform->accelerator_count <= ACCELERATOR_LINES ? "Accelerator" : "Busiest accelerators",
                platform->nodes.items[accelerator].name)
        ->width = NODE_WIDTH;
    record_text(row, "design", NULL, result_design_name(result, accelerator));
    add_time(row, "compute_s", "Compute #", time->compute_s, latency_s);
    add_time(row, "waiting_s", "Waiting ~", time->waiting_s, latency_s);
    add_time(row, "idle_s", "Idle .", time->idle_s, latency_s);
    record_text(row, NULL, "Shares of the time", time_bar(time, latency_s, row->arena));
    record_bytes(row, "memory_bytes", NULL, platform->nodes.items[accelerator].memory_bytes);
    if (!result->memory)
        return;
    const struct memory_use *memory = &result->memory[accelerator];
    record_bytes(row, "peak_memory_bytes", "Peak memory", memory->peak_bytes);
    record_bytes(row, "weight_bytes", NULL, memory->weight_bytes);
    record_bytes(row, "activation_bytes", NULL, memory->activation_bytes);
    record_bytes(row, "buffer_bytes", NULL, memory->buffer_bytes);
    record_bytes(row, "gradient_bytes", NULL, memory->gradient_bytes);
    record_bytes(row, "optimizer_bytes", NULL, memory->optimizer_bytes);
    record_integer(row, "microbatches_held", NULL, memory->microbatches);
}

/* The rows of one table: an item each, with the weight by which the busiest are found. */
struct usage_rows {
    const char *key;
    int line_limit;
    void (*fill)(struct record *row, const struct usage *usage, int item);
    int_list items;
    LIST(double) weights;
};

/* Rows that nobody will see stay empty, since a platform may have very many. */
static void view_rows(struct report *report, const struct usage *usage, const struct usage_rows *rows)
{
    struct record *table = record_list(report->data, rows->key);
    const int_list order = heaviest_first(rows->weights.items, rows->items.count, report->arena);
    for (int i = 0; i < rows->items.count; i++)
        record_object(table, NULL);
    const int line_limit = report_line_limit(report, rows->line_limit);
    for (int i = 0; i < rows->items.count && (report->needs_data || i < line_limit); i++)
        rows->fill(table->entries.items[order.items[i]].record, usage, rows->items.items[order.items[i]]);
    report_spaced_table(report, (struct table_view){table, line_limit, order, .topic = rows->key});
}

void view_usage(struct report *report, const struct result *result)
{
    const struct platform *platform = result->problem->platform;
    const struct timeline *timeline = result->timeline;
    const struct usage usage = {result, link_loads_of(result, report->arena)};
    struct usage_rows links = {"links", LINK_LINES, fill_link};
    for (int channel = 0; channel < platform_channel_count(platform); channel++) {
        if (timeline->channels[channel].bytes > 0 || timeline->channels[channel].busy_s > 0) {
            PUSH(report->arena, &links.items, channel);
            PUSH(report->arena, &links.weights, usage.links.loads[channel]);
        }
    }
    view_rows(report, &usage, &links);
    /* Where all the accelerators are shown, they keep the platform's order. */
    const bool shows_all = platform->accelerator_count <= report_line_limit(report, ACCELERATOR_LINES);
    struct usage_rows accelerators = {"accelerators", ACCELERATOR_LINES, fill_accelerator};
    for (int a = 0; a < platform->accelerator_count; a++) {
        PUSH(report->arena, &accelerators.items, a);
        PUSH(report->arena, &accelerators.weights, shows_all ? 0 : timeline->accelerators[a].compute_s);
    }
    view_rows(report, &usage, &accelerators);
}
