/* The text shows the few links and accelerators that are busiest; the JSON has them all. A link's
 * utilisation is the bytes that it carried over those that it could have carried in the whole latency. */
#include "study/report/views/timeline.h"

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/report/views/tally.h"

enum { LINK_LINES = 4, ACCELERATOR_LINES = 8, NAME_WIDTH = 18, BAR_WIDTH = 20 };

struct grid summary_start(const struct page *page, const struct replayed *replayed)
{
    const struct timeline *timeline = replayed->timeline;
    struct grid summary = GRID(page, "", ">", "");
    GRID_ROW(&summary, "Latency", time_text(timeline->latency_s).text,
             arena_printf(page->arena, "simulated, with %s of traffic%s",
                          size_text(timeline->traffic_bytes).text,
                          timeline->detail == DETAIL_FOLDED ? " and collectives folded" : ""));
    return summary;
}

void summary_add_contention(struct grid *summary, const struct replayed *replayed)
{
    struct arena *arena = summary->page->arena;
    double latency_s = replayed->timeline->latency_s;
    double alone_s = replayed->latency_no_contention_s;
    GRID_ROW(summary, "Contention", text_percent(latency_s - alone_s, latency_s, arena),
             arena_printf(arena, "of the latency; %s with every flow alone on its route",
                          time_text(alone_s).text));
}

static bool is_used(const struct replayed *replayed, int channel)
{
    const struct channel_use *use = &replayed->timeline->channels[channel];
    return use->bytes > 0 || use->busy_s > 0;
}

static double utilisation(const struct replayed *replayed, int channel)
{
    double capacity_bytes =
        channel_link(replayed->platform, channel)->bytes_per_s * replayed->timeline->latency_s;
    return capacity_bytes > 0 ? (double)replayed->timeline->channels[channel].bytes / capacity_bytes : 0;
}

static void add_link_row(struct grid *grid, const struct replayed *replayed, int channel)
{
    struct arena *arena = grid->page->arena;
    const struct link *link = channel_link(replayed->platform, channel);
    const struct channel_use *use = &replayed->timeline->channels[channel];
    const char *from = text_clip(channel_end(replayed->platform, channel, 0), NAME_WIDTH, arena);
    const char *to = text_clip(channel_end(replayed->platform, channel, 1), NAME_WIDTH, arena);
    GRID_ROW(grid, arena_printf(arena, "%s %s %s", from, link->half_duplex ? "<->" : "->", to),
             text_clip(link->class_name, NAME_WIDTH, arena), size_text(use->bytes).text,
             time_text(use->busy_s).text, text_percent(utilisation(replayed, channel), 1, arena));
}

static void report_links(const struct page *page, const struct replayed *replayed)
{
    int count = platform_channel_count(replayed->platform);
    double *loads = NEW_ARRAY(page->arena, double, count);
    for (int channel = 0; channel < count; channel++)
        loads[channel] = utilisation(replayed, channel);
    int_list order = heaviest_first(loads, count, page->arena);
    struct grid grid = GRID(page, "Busiest links", "Class", ">Carried", ">Busy", ">Utilisation");
    EACH (channel, order)
        if (is_used(replayed, *channel))
            add_link_row(&grid, replayed, *channel);
    if (grid.rows.count == 0)
        return;
    page_blank_line(page);
    grid_print(&grid, LINK_LINES);
}

static const char *time_bar(const struct accelerator_time *time, double latency_s, struct arena *arena)
{
    char *bar = NEW_ARRAY(arena, char, BAR_WIDTH + 1);
    for (int i = 0; i < BAR_WIDTH; i++) {
        double at_s = latency_s * (i + 0.5) / BAR_WIDTH;
        if (at_s < time->compute_s)
            bar[i] = '#';
        else
            bar[i] = at_s < time->compute_s + time->waiting_s ? '~' : '.';
    }
    return bar;
}

static void add_accelerator_row(struct grid *grid, const struct replayed *replayed, int accelerator)
{
    struct arena *arena = grid->page->arena;
    const struct accelerator_time *time = &replayed->timeline->accelerators[accelerator];
    double latency_s = replayed->timeline->latency_s;
    GRID_ROW(grid, text_clip(replayed->platform->nodes.items[accelerator].name, NAME_WIDTH, arena),
             text_percent(time->compute_s, latency_s, arena), text_percent(time->waiting_s, latency_s, arena),
             text_percent(time->idle_s, latency_s, arena), time_bar(time, latency_s, arena),
             replayed->memory ? size_text(replayed->memory[accelerator].peak_bytes).text : NULL);
}

/* In the platform's order where all are shown. */
static void report_accelerators(const struct page *page, const struct replayed *replayed)
{
    int count = replayed->platform->accelerator_count;
    bool all_shown = count <= ACCELERATOR_LINES;
    double *weights = NEW_ARRAY(page->arena, double, count);
    for (int i = 0; i < count; i++)
        weights[i] = all_shown ? 0 : replayed->timeline->accelerators[i].compute_s;
    int_list order = heaviest_first(weights, count, page->arena);
    struct grid grid =
        GRID(page, all_shown ? "Accelerator" : "Busiest accelerators", ">Compute #", ">Waiting ~", ">Idle .",
             "Shares of the time", replayed->memory ? ">Peak memory" : NULL);
    EACH (accelerator, order)
        add_accelerator_row(&grid, replayed, *accelerator);
    page_blank_line(page);
    grid_print(&grid, ACCELERATOR_LINES);
}

void report_usage(const struct page *page, const struct replayed *replayed)
{
    report_links(page, replayed);
    report_accelerators(page, replayed);
}

static void record_shortcuts(struct record parent, const struct shortcuts *shortcuts)
{
    const struct record record = record_object(parent, "shortcuts");
    record_bool(record, "closed_form", shortcuts->lone_flows > 0);
    record_bool(record, "chains", shortcuts->merged_runs > 0);
    record_bool(record, "twins", shortcuts->used_symmetry);
}

void record_latency(struct record root, const struct replayed *replayed)
{
    record_text(root, "platform", replayed->platform->name);
    record_real(root, "latency_s", replayed->timeline->latency_s);
    record_real(root, "latency_no_contention_s", replayed->latency_no_contention_s);
    record_integer(root, "traffic_bytes", replayed->timeline->traffic_bytes);
    record_text(root, "detail", detail_names[replayed->timeline->detail]);
    record_shortcuts(root, &replayed->timeline->shortcuts);
}

static const char *design_name(const struct replayed *replayed, int accelerator)
{
    const int_list *offered = &replayed->platform->nodes.items[accelerator].designs;
    int design = replayed->designs ? replayed->designs[accelerator] : NONE;
    if (design == NONE && offered->count == 1)
        design = offered->items[0];
    return design == NONE ? NULL : replayed->platform->designs.items[design].name;
}

static void record_accelerator(struct record entry, const struct replayed *replayed, int accelerator)
{
    const struct node *node = &replayed->platform->nodes.items[accelerator];
    const struct accelerator_time *time = &replayed->timeline->accelerators[accelerator];
    record_text(entry, "name", node->name);
    record_text(entry, "design", design_name(replayed, accelerator));
    record_real(entry, "compute_s", time->compute_s);
    record_real(entry, "waiting_s", time->waiting_s);
    record_real(entry, "idle_s", time->idle_s);
    record_integer(entry, "memory_bytes", node->memory_bytes);
    if (!replayed->memory)
        return;
    const struct memory_use *memory = &replayed->memory[accelerator];
    record_integer(entry, "peak_memory_bytes", memory->peak_bytes);
    record_integer(entry, "weight_bytes", memory->weight_bytes);
    record_integer(entry, "activation_bytes", memory->activation_bytes);
    record_integer(entry, "buffer_bytes", memory->buffer_bytes);
    record_integer(entry, "gradient_bytes", memory->gradient_bytes);
    record_integer(entry, "optimizer_bytes", memory->optimizer_bytes);
    record_integer(entry, "microbatches_held", memory->microbatches);
}

static void record_channel(struct record entry, const struct replayed *replayed, int channel)
{
    const struct link *link = channel_link(replayed->platform, channel);
    record_text(entry, "from", channel_end(replayed->platform, channel, 0));
    record_text(entry, "to", channel_end(replayed->platform, channel, 1));
    record_text(entry, "class", link->class_name);
    record_bool(entry, "half_duplex", link->half_duplex);
    record_integer(entry, "bytes", replayed->timeline->channels[channel].bytes);
    record_real(entry, "utilisation", utilisation(replayed, channel));
    record_real(entry, "busy_s", replayed->timeline->channels[channel].busy_s);
}

void record_usage(struct record root, const struct replayed *replayed)
{
    struct record accelerators = record_array(root, "accelerators");
    for (int i = 0; i < replayed->platform->accelerator_count; i++)
        record_accelerator(record_object(accelerators, NULL), replayed, i);
    struct record links = record_array(root, "links");
    for (int channel = 0; channel < platform_channel_count(replayed->platform); channel++)
        if (is_used(replayed, channel))
            record_channel(record_object(links, NULL), replayed, channel);
}
