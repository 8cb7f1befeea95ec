/* The text gives alike accelerators, and alike links, one row, so that a cluster is as short as its file.
 * The JSON lists each. */
#include "study/report/views/describe/platform.h"

#include "sim/io/quantity.h"
#include "study/printable.h"
#include "study/report/views/tally.h"

enum { NAMES_WIDTH = 40 };

static name_list node_names(const struct platform *platform, int_list nodes, struct arena *arena)
{
    name_list names = {0};
    EACH (node, nodes)
        PUSH(arena, &names, platform->nodes.items[*node].name);
    return names;
}

const char *nodes_text(const struct platform *platform, int_list nodes, int width, struct arena *arena)
{
    name_list patterns = names_compress(node_names(platform, nodes, arena), arena);
    return text_clip(names_join(patterns, ", ", arena), width, arena);
}

const char *bandwidth_text(double bytes_per_s, struct arena *arena)
{
    return arena_printf(arena, "%s (%g Gbps)", quantity_text(QUANTITY_RATE, bytes_per_s).text,
                        bytes_per_s * 8 / 1e9);
}

static name_list design_names(const struct platform *platform, const struct node *node, struct arena *arena)
{
    name_list names = {0};
    EACH (design, node->designs)
        PUSH(arena, &names, platform->designs.items[*design].name);
    return names;
}

static int_list switches_of(const struct platform *platform, struct arena *arena)
{
    int_list switches = {0};
    for (int node = platform->accelerator_count; node < platform->nodes.count; node++)
        if (platform->nodes.items[node].kind == NODE_SWITCH)
            PUSH(arena, &switches, node);
    return switches;
}

static void view_designs(struct report *report, const struct platform *platform)
{
    struct record *table = record_list(report->data, "designs");
    EACH (design, platform->designs) {
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "Design", design->name);
        record_text(row, "model", "Model", design_model_name(design));
        name_list kinds = {0};
        for (int kind = 0; kind < PRODUCT_KIND_COUNT; kind++)
            if (!(design->lacked_kinds >> kind & 1U))
                PUSH(report->arena, &kinds, product_kind_names[kind]);
        record_names(row, "runs", kinds);
        record_text(row, NULL, "Runs only",
                    design->lacked_kinds ? names_join(kinds, ", ", report->arena) : NULL)
            ->is_optional = true;
        record_figure(row, "cost", "Cost", UNIT_NUMBER, design->cost)->is_optional = true;
        record_figure(row, "area_mm2", "Area", UNIT_AREA, design->area_mm2)->is_optional = true;
        record_figure(row, "power_w", "Power", UNIT_WATTS, design->power_w)->is_optional = true;
        record_figure(row, "idle_power_w", "Idle power", UNIT_WATTS, design->idle_power_w)->is_optional =
            true;
    }
    report_spaced_table(report, (struct table_view){table});
}

static void view_accelerators(struct report *report, const struct platform *platform)
{
    struct arena *arena = report->arena;
    struct record *list = record_list(report->data, "accelerators");
    struct tally tally = {0};
    for (int i = 0; i < platform->accelerator_count; i++) {
        const struct node *node = &platform->nodes.items[i];
        const name_list designs = design_names(platform, node, arena);
        tally_add(&tally,
                  arena_printf(arena, "%s %s", count_text(node->memory_bytes).text,
                               names_join(designs, "\n", arena)),
                  i, arena);
        struct record *entry = record_object(list, NULL);
        record_text(entry, "name", NULL, node->name);
        record_bytes(entry, "memory_bytes", NULL, node->memory_bytes);
        record_names(entry, "designs", designs);
    }
    struct record *table = table_create(arena);
    EACH (group, tally.groups) {
        const struct node *node = &platform->nodes.items[group->members.items[0]];
        struct record *row = record_object(table, NULL);
        record_text(row, NULL, "Accelerators", nodes_text(platform, group->members, NAMES_WIDTH, arena));
        record_integer(row, NULL, "Count", group->members.count);
        record_bytes(row, NULL, "Memory", node->memory_bytes);
        record_text(row, NULL, "Design", names_join(design_names(platform, node, arena), " or ", arena));
    }
    report_spaced_table(report, (struct table_view){table});
}

static void record_link(struct record *record, const struct platform *platform, const struct link *link)
{
    struct record *ends = record_list(record, "ends");
    for (int end = 0; end < LENGTH(link->ends); end++)
        record_text(ends, NULL, NULL, platform->nodes.items[link->ends[end]].name);
    record_text(record, "class", NULL, link->class_name);
    record_real(record, "bytes_per_s", link->bytes_per_s);
    record_real(record, "latency_s", link->latency_s);
    if (link->window_bytes > 0)
        record_integer(record, "window_bytes", NULL, link->window_bytes);
    record_bool(record, "half_duplex", link->half_duplex);
}

static void view_links(struct report *report, const struct platform *platform)
{
    struct arena *arena = report->arena;
    struct record *list = record_list(report->data, "links");
    struct tally tally = {0};
    bool has_windows = false;
    for (int i = 0; i < platform->links.count; i++) {
        const struct link *link = &platform->links.items[i];
        has_windows |= link->window_bytes > 0;
        tally_add(&tally,
                  arena_printf(arena, "%a %a %a %d %s", link->bytes_per_s, link->latency_s,
                               (double)link->window_bytes, link->half_duplex, link->class_name),
                  i, arena);
        if (report->needs_data)
            record_link(record_object(list, NULL), platform, link);
    }
    struct record *table = table_create(arena);
    EACH (group, tally.groups) {
        const struct link *link = &platform->links.items[group->members.items[0]];
        struct record *row = record_object(table, NULL);
        record_text(row, NULL, "Link class", link->class_name);
        record_integer(row, NULL, "Count", group->members.count);
        record_text(row, NULL, "Bandwidth", bandwidth_text(link->bytes_per_s, arena));
        record_figure(row, NULL, "Latency", UNIT_SECONDS, link->latency_s);
        if (has_windows)
            record_text(row, NULL, "Window",
                        link->window_bytes > 0 ? arena_text(arena, size_text(link->window_bytes).text)
                                               : "none");
        record_text(row, NULL, "Duplex", link->half_duplex ? "half" : "full");
        record_text(row, NULL, "Such as",
                    arena_printf(arena, "%s - %s", platform->nodes.items[link->ends[0]].name,
                                 platform->nodes.items[link->ends[1]].name));
    }
    report_spaced_table(report, (struct table_view){table});
}

static void view_nodes(struct report *report, const struct platform *platform, const char *key,
                       const char *label, int_list nodes)
{
    record_names(report->data, key, node_names(platform, nodes, report->arena));
    if (nodes.count > 0)
        report_line(report, "%s: %s", label, nodes_text(platform, nodes, 2 * NAMES_WIDTH, report->arena));
}

static void view_capacities(struct report *report, const struct platform *platform)
{
    struct record *list = NULL;
    EACH (memory, platform->memories) {
        const struct node *node = &platform->nodes.items[*memory];
        if (node->memory_bytes == 0)
            continue;
        list = list ? list : record_list(report->data, "capacities");
        struct record *entry = record_object(list, NULL);
        record_text(entry, "name", NULL, node->name);
        record_bytes(entry, "memory_bytes", NULL, node->memory_bytes);
        report_line(report, "Capacity of %s: %s", node->name, size_text(node->memory_bytes).text);
    }
}

void view_platform(struct report *report, const struct platform *platform)
{
    struct arena *arena = report->arena;
    const char *host = platform->host == NONE ? NULL : platform->nodes.items[platform->host].name;
    record_text(report->data, "platform", NULL, platform->name);
    record_text(report->data, "host", NULL, host);
    if (platform->has_multicast)
        record_bool(report->data, "multicast", true);
    report_line(report, "Platform %s: %s, %s%s, %s", platform->name,
                text_counted(platform->accelerator_count, "accelerator", arena),
                text_counted(platform->links.count, "link", arena),
                platform->has_multicast ? " with multicast" : "",
                host ? arena_printf(arena, "host \"%s\"", host) : "no host");
    view_nodes(report, platform, "memories", "Memories", platform->memories);
    view_capacities(report, platform);
    view_nodes(report, platform, "switches", "Switches", switches_of(platform, arena));
    view_designs(report, platform);
    view_accelerators(report, platform);
    view_links(report, platform);
}
