/* Builds a ring: each member is linked to the next, and the last to the first. Two need only one link. */
#include "sim/platform/fabrics/fabric.h"

static bool build_ring(struct platform_builder *builder, const struct fabric *fabric)
{
    int count = fabric->member_count;
    int link_count = count > 2 ? count : count - 1;
    for (int i = 0; i < link_count; i++)
        if (!builder_add_link(builder, &fabric->style, fabric->members[i], fabric->members[(i + 1) % count]))
            return false;
    return true;
}

const struct fabric_kind ring_fabric = {.name = "ring", .build = build_ring};
