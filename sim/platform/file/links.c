/* Reads an entry of `links`. Each end names one node or several. A single node is joined to every node of the
 * other end, and two lists of several are joined pairwise. */
#include <assert.h>
#include <math.h>

#include "sim/platform/figures.h"
#include "sim/platform/file/sections.h"

enum duplex { DUPLEX_FULL, DUPLEX_HALF };
enum { MOST_OWN_TARGETS = 2 };

struct style_entry {
    struct link link;
    enum duplex duplex;
};

static const char *const duplex_names[] = {"full", "half", NULL};

static const struct key style_keys[] = {
    {"bandwidth", KEY_RATE, offsetof(struct style_entry, link.bytes_per_s), .required = true},
    {"latency", KEY_TIME, offsetof(struct style_entry, link.latency_s)},
    {"window", KEY_SIZE, offsetof(struct style_entry, link.window_bytes)},
    {"class", KEY_TEXT, offsetof(struct style_entry, link.class_name), .fallback = DEFAULT_LINK_CLASS},
    {"duplex", KEY_CHOICE, offsetof(struct style_entry, duplex), .fallback = "full", .choices = duplex_names},
    {"cost", KEY_NUMBER, offsetof(struct style_entry, link.cost)},
    {"cost_per_gbps", KEY_NUMBER, offsetof(struct style_entry, link.cost_per_gbps)},
    {"power", KEY_POWER, offsetof(struct style_entry, link.power_w)},
    {"energy_per_bit", KEY_BIT_ENERGY, offsetof(struct style_entry, link.joules_per_bit)},
    {0},
};

static const struct key ends_keys[] = {
    {"ends", KEY_ANY, 0, .required = true},
    {0},
};

bool link_style_read(struct platform_builder *builder, const struct setting *entry,
                     const struct key_target *own, int own_count, struct link_style *style)
{
    assert(own_count <= MOST_OWN_TARGETS);
    struct style_entry fields = {
        .link = {.cost = NAN, .cost_per_gbps = NAN, .power_w = NAN, .joules_per_bit = NAN}};
    struct key_target targets[MOST_OWN_TARGETS + 1];
    for (int i = 0; i < own_count; i++)
        targets[i] = own[i];
    targets[own_count] = (struct key_target){style_keys, &fields};
    if (!figures_read(entry, targets, own_count + 1, builder->arena, builder->error))
        return false;
    if (fields.link.window_bytes == 0 && setting_find(entry, "window"))
        return FAIL_AT(builder->error, setting_place(entry, "window"),
                       "a window of 0 bytes lets nothing through; write a larger one, or leave it out");
    fields.link.half_duplex = fields.duplex == DUPLEX_HALF;
    *style = (struct link_style){.link = fields.link, .place = entry->place};
    return true;
}

static bool is_two_names(const struct setting *ends)
{
    return ends->type == SETTING_LIST && ends->children.count == 2 &&
           ends->children.items[0]->type == SETTING_TEXT && ends->children.items[1]->type == SETTING_TEXT;
}

static bool find_end(struct platform_builder *builder, const struct setting *end, int_list *nodes)
{
    name_list names = {0};
    return names_expand(end->text, end->place, &names, builder->arena, builder->error) &&
           builder_find_nodes(builder, names, end->place, nodes);
}

static bool join_ends(struct platform_builder *builder, const struct link_style *style, int_list from,
                      int_list to)
{
    if (from.count != to.count && from.count != 1 && to.count != 1)
        return FAIL_AT(builder->error, style->place,
                       "the ends name %d and %d nodes; write as many in each, or one node as an end",
                       from.count, to.count);
    for (int i = 0; i < from.count || i < to.count; i++)
        if (!builder_add_link(builder, style, from.items[from.count == 1 ? 0 : i],
                              to.items[to.count == 1 ? 0 : i]))
            return false;
    return true;
}

bool links_read(struct platform_builder *builder, const struct setting *entry)
{
    const struct setting *ends = NULL;
    struct link_style style;
    if (!link_style_read(builder, entry, &(struct key_target){ends_keys, (void *)&ends}, 1, &style))
        return false;
    if (!is_two_names(ends))
        return FAIL_AT(builder->error, ends->place,
                       "ends must be two names or ranges; write ends = [\"a0\", \"a1\"]");
    int_list from = {0};
    int_list to = {0};
    return find_end(builder, ends->children.items[0], &from) &&
           find_end(builder, ends->children.items[1], &to) && join_ends(builder, &style, from, to);
}
