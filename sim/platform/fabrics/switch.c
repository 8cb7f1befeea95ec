/* Builds a new switch with a link to each member. The switches of a repeated fabric are numbered from its
 * name, so that a later fabric can run over them. */
#include <math.h>
#include <string.h>

#include "sim/platform/fabrics/fabric.h"

struct switch_parameters {
    const char *name;
    double cost;
};

static const struct key switch_keys[] = {
    {"name", KEY_TEXT, offsetof(struct switch_parameters, name)},
    {"switch_cost", KEY_NUMBER, offsetof(struct switch_parameters, cost)},
    {0},
};

static bool add_switch(struct platform_builder *builder, const struct fabric *fabric)
{
    const struct switch_parameters *parameters = fabric->parameters;
    struct node node = {.name = parameters->name,
                        .kind = NODE_SWITCH,
                        .place = fabric->style.place,
                        .forwards = true,
                        .cost = parameters->cost};
    if (node.name && strchr(node.name, '['))
        return FAIL_AT(
            builder->error, node.place,
            "a fabric's name cannot be the range \"%s\"; write a prefix, and a group size to repeat it",
            node.name);
    if (node.name && !fabric->repeated)
        return builder_add_node(builder, node, NULL);
    return builder_add_numbered(builder, node, node.name ? node.name : "switch");
}

static bool build_switch(struct platform_builder *builder, const struct fabric *fabric)
{
    int hub = builder->platform->nodes.count;
    if (!add_switch(builder, fabric))
        return false;
    for (int i = 0; i < fabric->member_count; i++)
        if (!builder_add_link(builder, &fabric->style, fabric->members[i], hub))
            return false;
    return true;
}

static void leave_out_switch(struct platform_builder *builder, const void *parameters)
{
    const char *name = ((const struct switch_parameters *)parameters)->name;
    builder_add_series(builder, name ? name : "switch", 0);
}

const struct fabric_kind switch_fabric = {
    .name = "switch",
    .keys = switch_keys,
    .parameters_size = sizeof(struct switch_parameters),
    .defaults = &(const struct switch_parameters){.cost = NAN},
    .build = build_switch,
    .leave_out = leave_out_switch,
};
