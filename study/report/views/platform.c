/* The text gives alike accelerators, and alike links, one row, so that a cluster is as short as its file.
 * The JSON lists each. */
#include "study/report/views/platform.h"

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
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

static void report_designs(const struct page *page, const struct platform *platform)
{
    struct grid grid = GRID(page, "Design", "Model");
    EACH (design, platform->designs)
        GRID_ROW(&grid, design->name, design_model_name(design));
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
}

static void report_accelerator_kinds(const struct page *page, const struct platform *platform)
{
    struct arena *arena = page->arena;
    struct tally tally = {0};
    for (int i = 0; i < platform->accelerator_count; i++) {
        const struct node *node = &platform->nodes.items[i];
        const char *designs = names_join(design_names(platform, node, arena), "\n", arena);
        const char *key = arena_printf(arena, "%s %s", count_text(node->memory_bytes).text, designs);
        tally_add(&tally, key, i, arena);
    }
    struct grid grid = GRID(page, "Accelerators", ">Count", ">Memory", "Design");
    EACH (group, tally.groups) {
        const struct node *node = &platform->nodes.items[group->members.items[0]];
        GRID_ROW(&grid, nodes_text(platform, group->members, NAMES_WIDTH, arena),
                 count_text(group->members.count).text, size_text(node->memory_bytes).text,
                 names_join(design_names(platform, node, arena), " or ", arena));
    }
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
}

static void report_link_classes(const struct page *page, const struct platform *platform)
{
    struct arena *arena = page->arena;
    struct tally tally = {0};
    for (int i = 0; i < platform->links.count; i++) {
        const struct link *link = &platform->links.items[i];
        const char *key = arena_printf(arena, "%a %a %d %s", link->bytes_per_s, link->latency_s,
                                       link->half_duplex, link->class_name);
        tally_add(&tally, key, i, arena);
    }
    struct grid grid = GRID(page, "Link class", ">Count", "Bandwidth", ">Latency", "Duplex", "Such as");
    EACH (group, tally.groups) {
        const struct link *link = &platform->links.items[group->members.items[0]];
        GRID_ROW(&grid, link->class_name, count_text(group->members.count).text,
                 bandwidth_text(link->bytes_per_s, arena), time_text(link->latency_s).text,
                 link->half_duplex ? "half" : "full",
                 arena_printf(arena, "%s - %s", platform->nodes.items[link->ends[0]].name,
                              platform->nodes.items[link->ends[1]].name));
    }
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
}

void report_platform(const struct page *page, const struct platform *platform)
{
    struct arena *arena = page->arena;
    page_line(page, "Platform %s: %s, %s, %s", platform->name,
              text_counted(platform->accelerator_count, "accelerator", arena),
              text_counted(platform->links.count, "link", arena),
              platform->host == NONE
                  ? "no host"
                  : arena_printf(arena, "host \"%s\"", platform->nodes.items[platform->host].name));
    if (platform->memories.count > 0)
        page_line(page, "Memories: %s", nodes_text(platform, platform->memories, 2 * NAMES_WIDTH, arena));
    int_list switches = switches_of(platform, arena);
    if (switches.count > 0)
        page_line(page, "Switches: %s", nodes_text(platform, switches, 2 * NAMES_WIDTH, arena));
    report_designs(page, platform);
    report_accelerator_kinds(page, platform);
    if (platform->links.count > 0)
        report_link_classes(page, platform);
}

static void record_link(struct record entry, const struct platform *platform, const struct link *link)
{
    struct record ends = record_array(entry, "ends");
    for (int end = 0; end < LENGTH(link->ends); end++)
        record_text(ends, NULL, platform->nodes.items[link->ends[end]].name);
    record_text(entry, "class", link->class_name);
    record_real(entry, "bytes_per_s", link->bytes_per_s);
    record_real(entry, "latency_s", link->latency_s);
    record_bool(entry, "half_duplex", link->half_duplex);
}

void record_platform(struct record root, const struct platform *platform)
{
    record_text(root, "platform", platform->name);
    struct record designs = record_array(root, "designs");
    EACH (design, platform->designs) {
        struct record entry = record_object(designs, NULL);
        record_text(entry, "name", design->name);
        record_text(entry, "model", design_model_name(design));
    }
    struct record accelerators = record_array(root, "accelerators");
    for (int i = 0; i < platform->accelerator_count; i++) {
        const struct node *node = &platform->nodes.items[i];
        struct record entry = record_object(accelerators, NULL);
        record_text(entry, "name", node->name);
        record_integer(entry, "memory_bytes", node->memory_bytes);
        record_names(entry, "designs", design_names(platform, node, root.arena));
    }
    record_names(root, "memories", node_names(platform, platform->memories, root.arena));
    record_names(root, "switches", node_names(platform, switches_of(platform, root.arena), root.arena));
    record_text(root, "host", platform->host == NONE ? NULL : platform->nodes.items[platform->host].name);
    struct record links = record_array(root, "links");
    EACH (link, platform->links)
        record_link(record_object(links, NULL), platform, link);
}
