/* Reads an entry of `links`. Each end names one node or several. A single node is joined to every node of the
 * other end, and two lists of several are joined pairwise. A pair that lacks a node gets no link, unless the
 * host or a memory would be left with none. */
#include <assert.h>
#include <math.h>

#include "sim/io/notes.h"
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

struct end {
    int_list nodes; /* NONE for one that a count leaves out */
    int stand_in;   /* the last node of the series that lacks some; or NONE */
};

static bool find_end(struct platform_builder *builder, const struct setting *setting, struct end *end)
{
    name_list names = {0};
    *end = (struct end){.stand_in = NONE};
    if (!names_expand(setting->text, setting->place, &names, builder->arena, builder->error))
        return false;
    EACH (name, names) {
        const struct node_series *series = builder_series_without(builder, *name);
        if (series && series->nodes.count > 0)
            end->stand_in = series->nodes.items[series->nodes.count - 1];
    }
    return builder_find_slots(builder, names, setting->place, &end->nodes);
}

static void lose_link(struct platform_builder *builder, struct lost_link lost)
{
    if (lost.kept_end == NONE || lost.stand_in == NONE)
        return;
    const enum node_kind kind = builder->platform->nodes.items[lost.kept_end].kind;
    if (kind == NODE_HOST || kind == NODE_MEMORY)
        PUSH(builder->arena, &builder->lost_links, lost);
}

static bool join_ends(struct platform_builder *builder, const struct link_style *style, struct end from,
                      struct end to)
{
    if (from.nodes.count != to.nodes.count && from.nodes.count != 1 && to.nodes.count != 1)
        return FAIL_AT(builder->error, style->place,
                       "the ends name %d and %d nodes; write as many in each, or one node as an end",
                       from.nodes.count, to.nodes.count);
    for (int i = 0; i < from.nodes.count || i < to.nodes.count; i++) {
        const int one = from.nodes.items[from.nodes.count == 1 ? 0 : i];
        const int other = to.nodes.items[to.nodes.count == 1 ? 0 : i];
        if (one == NONE)
            lose_link(builder, (struct lost_link){*style, other, from.stand_in});
        else if (other == NONE)
            lose_link(builder, (struct lost_link){*style, one, to.stand_in});
        else if (!builder_add_link(builder, style, one, other))
            return false;
    }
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
    struct end from;
    struct end to;
    return find_end(builder, ends->children.items[0], &from) &&
           find_end(builder, ends->children.items[1], &to) && join_ends(builder, &style, from, to);
}

bool links_reattach(struct platform_builder *builder)
{
    struct platform *platform = builder->platform;
    if (builder->lost_links.count == 0)
        return true;
    bool *is_linked = NEW_ARRAY(builder->arena, bool, platform->nodes.count);
    EACH (link, platform->links)
        is_linked[link->ends[0]] = is_linked[link->ends[1]] = true;
    EACH (lost, builder->lost_links) {
        if (is_linked[lost->kept_end])
            continue;
        is_linked[lost->kept_end] = true;
        notes_add(&platform->notes, builder->arena, "%s would have no link left, so it is linked to %s.",
                  platform->nodes.items[lost->kept_end].name, platform->nodes.items[lost->stand_in].name);
        if (!builder_add_link(builder, &lost->style, lost->kept_end, lost->stand_in))
            return false;
    }
    return true;
}
