/* Wires an entry of `memories` that has `ports`. The memory gets a controller, which is a switch. One link
 * joins the two, and carries all the memory's traffic. A further link joins the controller to each port.
 *
 * The ports may be switches that fabrics make, so this runs long after the memory itself was added. */
#include <math.h>

#include "sim/platform/file/sections.h"

struct ports_entry {
    const struct setting *node_key; /* takes each key that was read with the memory */
    const char *name;
    name_list ports;
    double port_bytes_per_s; /* 0 where not given */
};

static const struct key node_keys[] = {
    {"name", KEY_TEXT, offsetof(struct ports_entry, name)},
    {"forwards", KEY_ANY, offsetof(struct ports_entry, node_key)},
    {"capacity", KEY_ANY, offsetof(struct ports_entry, node_key)},
    {0},
};

static const struct key port_keys[] = {
    {"ports", KEY_NAMES, offsetof(struct ports_entry, ports)},
    {"port_bandwidth", KEY_RATE, offsetof(struct ports_entry, port_bytes_per_s)},
    {0},
};

static bool has_ports(const struct setting *entry)
{
    return entry->type == SETTING_GROUP && setting_find(entry, "ports");
}

static bool check_keys(const struct setting *entry, struct error *error)
{
    static const char *const rates[] = {"bandwidth", "port_bandwidth"};
    for (int i = 0; !has_ports(entry) && i < LENGTH(rates); i++)
        if (setting_find(entry, rates[i]))
            return FAIL_AT(error, setting_place(entry, rates[i]),
                           "%s is for a memory with ports; add ports, or give the rate to the memory's links",
                           rates[i]);
    return !has_ports(entry) || !setting_find(entry, "count") ||
           FAIL_AT(error, setting_place(entry, "count"),
                   "count cannot go with ports; write an entry for each memory that has ports");
}

const struct setting *memory_without_ports(const struct setting *entry, struct arena *arena,
                                           struct error *error)
{
    if (entry->type == SETTING_GROUP && !check_keys(entry, error))
        return NULL;
    if (!has_ports(entry))
        return entry;
    struct setting *own = setting_add(NULL, NULL, SETTING_GROUP, arena);
    own->place = entry->place;
    for (const struct key *key = node_keys; key->name; key++)
        if (setting_find(entry, key->name))
            setting_add_copy(own, key->name, setting_find(entry, key->name), arena);
    return own;
}

static bool add_ports(struct platform_builder *builder, const struct ports_entry *fields,
                      const struct link *channel, struct place place)
{
    const int controller = builder->platform->nodes.count - 1;
    const struct link_style style = {
        {.bytes_per_s = fields->port_bytes_per_s > 0 ? fields->port_bytes_per_s : channel->bytes_per_s,
         .class_name = channel->class_name,
         .cost = NAN,
         .cost_per_gbps = NAN,
         .power_w = NAN,
         .joules_per_bit = NAN},
        place};
    int_list ports = {0};
    if (!builder_find_nodes(builder, fields->ports, place, &ports))
        return false;
    if (fields->ports.count == 0)
        return FAIL_AT(builder->error, place,
                       "ports is empty; name the nodes at which the memory is reached");
    EACH (port, ports)
        if (!builder_add_link(builder, &style, controller, *port))
            return false;
    return true;
}

bool memory_ports_read(struct platform_builder *builder, const struct setting *entry)
{
    if (!has_ports(entry))
        return true;
    struct ports_entry fields = {0};
    const struct key_target own[] = {{node_keys, &fields}, {port_keys, &fields}};
    struct link_style channel;
    if (!link_style_read(builder, entry, own, LENGTH(own), &channel))
        return false;
    const int memory = platform_find_node(builder->platform, fields.name);
    if (memory == NONE)
        return FAIL_AT(builder->error, entry->place,
                       "\"%s\" is a range; write an entry for each memory that has ports", fields.name);
    if (!setting_find(entry, "class"))
        channel.link.class_name = fields.name;
    const struct node controller = {arena_printf(builder->arena, "%s_controller", fields.name),
                                    NODE_SWITCH,
                                    entry->place,
                                    .forwards = true,
                                    .controller_of = memory,
                                    .cost = NAN};
    return builder_add_node(builder, controller, NULL) &&
           builder_add_link(builder, &channel, memory, builder->platform->nodes.count - 1) &&
           add_ports(builder, &fields, &channel.link, setting_place(entry, "ports"));
}
