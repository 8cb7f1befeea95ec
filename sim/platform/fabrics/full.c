/* Builds a fully connected fabric, with a link for each pair of members. */
#include "sim/platform/fabrics/fabric.h"

static bool build_full(struct platform_builder *builder, const struct fabric *fabric)
{
    for (int i = 0; i < fabric->member_count; i++)
        for (int j = i + 1; j < fabric->member_count; j++)
            if (!builder_add_link(builder, &fabric->style, fabric->members[i], fabric->members[j]))
                return false;
    return true;
}

const struct fabric_kind full_fabric = {.name = "full", .build = build_full};
