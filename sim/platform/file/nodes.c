/* Reads accelerators, switches, memories and the host. An entry's name is a node, a range of nodes or, with
 * `count`, a prefix to number from. */
#include <math.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "sim/platform/figures.h"
#include "sim/platform/file/sections.h"

struct node_entry {
    struct node node;     /* what all its nodes share; the name is as written */
    int64_t count, slots; /* 0 where not given */
    const char *design;
    name_list designs;
};

static const struct key node_keys[] = {
    {"name", KEY_TEXT, offsetof(struct node_entry, node.name), .required = true},
    {"forwards", KEY_BOOL, offsetof(struct node_entry, node.forwards), .fallback = "true"},
    {0},
};

static const struct key count_keys[] = {
    {"count", KEY_WHOLE, offsetof(struct node_entry, count)},
    {"slots", KEY_COUNT, offsetof(struct node_entry, slots)},
    {0},
};

static const struct key switch_keys[] = {
    {"cost", KEY_NUMBER, offsetof(struct node_entry, node.cost)},
    {0},
};

static const struct key capacity_keys[] = {
    {"capacity", KEY_SIZE, offsetof(struct node_entry, node.memory_bytes)},
    {0},
};

static const struct key accelerator_keys[] = {
    {"memory", KEY_SIZE, offsetof(struct node_entry, node.memory_bytes), .required = true},
    {"design", KEY_TEXT, offsetof(struct node_entry, design)},
    {"designs", KEY_NAMES, offsetof(struct node_entry, designs)},
    {0},
};

static bool add_counted(struct platform_builder *builder, const struct node_entry *fields,
                        struct place count_place)
{
    const char *prefix = fields->node.name;
    if (strchr(prefix, '['))
        return FAIL_AT(builder->error, count_place,
                       "count cannot go with the range \"%s\"; write a plain prefix as the name", prefix);
    if (fields->count > MOST_PLATFORM_NODES)
        return FAIL_AT(builder->error, count_place, "count %s is too large; write %s or less",
                       count_text(fields->count).text, count_text(MOST_PLATFORM_NODES).text);
    builder_add_series(builder, prefix,
                       min_int64(max_int64(fields->count, fields->slots), MOST_PLATFORM_NODES));
    for (int64_t i = 0; i < fields->count; i++)
        if (!builder_add_numbered(builder, fields->node, prefix))
            return false;
    return true;
}

static bool add_nodes(struct platform_builder *builder, const struct setting *entry,
                      const struct node_entry *fields)
{
    if (setting_find(entry, "count"))
        return add_counted(builder, fields, setting_place(entry, "count"));
    if (fields->slots > 0)
        return FAIL_AT(builder->error, setting_place(entry, "slots"), "slots needs a count; add one");
    name_list names = {0};
    if (!names_expand(fields->node.name, entry->place, &names, builder->arena, builder->error))
        return false;
    const char *prefix = pattern_prefix(fields->node.name, builder->arena);
    EACH (name, names) {
        struct node node = fields->node;
        node.name = *name;
        if (!builder_add_node(builder, node, prefix))
            return false;
    }
    return true;
}

static bool offer_design(struct platform_builder *builder, const char *name, struct place place,
                         int_list *offered)
{
    int design = platform_find_design(builder->platform, name);
    if (design == NONE) {
        name_list known = {0};
        EACH (other, builder->platform->designs)
            PUSH(builder->arena, &known, other->name);
        error_set_at(builder->error, place, "unknown design \"%s\"", name);
        names_suggest(builder->error, name, known.items, known.count);
        return false;
    }
    if (int_list_find(*offered, design) != NONE)
        return FAIL_AT(builder->error, place, "design \"%s\" is listed twice; name it once", name);
    PUSH(builder->arena, offered, design);
    return true;
}

static bool offer_designs(struct platform_builder *builder, const struct setting *entry,
                          struct node_entry *fields)
{
    struct place place = setting_place(entry, fields->design ? "design" : "designs");
    if (fields->design && setting_find(entry, "designs"))
        return FAIL_AT(builder->error, place, "\"%s\" has both design and designs; keep one",
                       fields->node.name);
    if (fields->design)
        return offer_design(builder, fields->design, place, &fields->node.designs);
    if (fields->designs.count == 0)
        return FAIL_AT(builder->error, place,
                       "\"%s\" has no design; write design = \"NAME\", or designs = [...] to offer a choice",
                       fields->node.name);
    EACH (name, fields->designs)
        if (!offer_design(builder, *name, place, &fields->node.designs))
            return false;
    return true;
}

bool accelerators_read(struct platform_builder *builder, const struct setting *entry)
{
    struct node_entry fields = {.node = {.kind = NODE_ACCELERATOR, .place = entry->place, .cost = NAN}};
    const struct key_target targets[] = {
        {node_keys, &fields}, {count_keys, &fields}, {accelerator_keys, &fields}};
    if (!figures_read(entry, targets, LENGTH(targets), builder->arena, builder->error))
        return false;
    if (fields.node.memory_bytes == 0)
        return FAIL_AT(builder->error, setting_place(entry, "memory"),
                       "\"%s\" has no memory; write a size above 0", fields.node.name);
    if (!offer_designs(builder, entry, &fields) || !add_nodes(builder, entry, &fields))
        return false;
    builder->platform->accelerator_count = builder->platform->nodes.count;
    return true;
}

/* Reads an entry of switches, memories or the host. It is a group, or just a name. */
static bool read_plain_nodes(struct platform_builder *builder, const struct setting *entry,
                             enum node_kind kind)
{
    if (entry->type == SETTING_TEXT) {
        struct setting *group = setting_add(NULL, NULL, SETTING_GROUP, builder->arena);
        group->place = entry->place;
        setting_add_text(group, "name", entry->text, builder->arena);
        entry = group;
    }
    if (entry->type != SETTING_GROUP)
        return FAIL_AT(
            builder->error, entry->place,
            "%s must be a name or a group; write \"NAME\" or { name = \"NAME\"; forwards = false; }",
            kind == NODE_HOST     ? "host"
            : kind == NODE_MEMORY ? "each of the memories"
                                  : "each of the switches");
    struct node_entry fields = {.node = {.kind = kind, .place = entry->place, .cost = NAN}};
    const struct key_target targets[] = {{node_keys, &fields},
                                         {kind == NODE_HOST ? NULL : count_keys, &fields},
                                         {kind == NODE_HOST ? NULL : switch_keys, &fields},
                                         {kind == NODE_MEMORY ? capacity_keys : NULL, &fields}};
    if (!figures_read(entry, targets, LENGTH(targets), builder->arena, builder->error))
        return false;
    if (fields.node.memory_bytes == 0 && setting_find(entry, "capacity"))
        return FAIL_AT(builder->error, setting_place(entry, "capacity"),
                       "\"%s\" has no capacity; write a size above 0, or leave the key out for no limit",
                       fields.node.name);
    return add_nodes(builder, entry, &fields);
}

bool switches_read(struct platform_builder *builder, const struct setting *entry)
{
    return read_plain_nodes(builder, entry, NODE_SWITCH);
}

bool memories_read(struct platform_builder *builder, const struct setting *entry)
{
    struct platform *platform = builder->platform;
    const int first = platform->nodes.count;
    const struct setting *own = memory_without_ports(entry, builder->arena, builder->error);
    if (!own || !read_plain_nodes(builder, own, NODE_MEMORY))
        return false;
    for (int node = first; node < platform->nodes.count; node++)
        PUSH(builder->arena, &platform->memories, node);
    return true;
}

bool host_read(struct platform_builder *builder, const struct setting *entry)
{
    struct platform *platform = builder->platform;
    int first = platform->nodes.count;
    if (!read_plain_nodes(builder, entry, NODE_HOST))
        return false;
    if (platform->host != NONE || platform->nodes.count != first + 1)
        return FAIL_AT(builder->error, entry->place,
                       "a platform has at most one host; write one name, and make the others switches");
    platform->host = first;
    return true;
}
