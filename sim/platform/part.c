/* The accelerators that are built move to the front, in their order. Links, and all other nodes, keep their
 * numbers. */
#include "sim/platform/part.h"

#include "sim/platform/routing/router.h"

static void renumber_nodes(const struct platform *whole, const int *designs, struct platform_part *part,
                           struct arena *arena)
{
    int *whole_nodes = NEW_ARRAY(arena, int, whole->nodes.count);
    int *own_nodes = NEW_ARRAY(arena, int, whole->nodes.count);
    int next = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int node = 0; node < whole->nodes.count; node++) {
            if ((node < whole->accelerator_count && designs[node] != UNBUILT) == (pass == 0)) {
                own_nodes[node] = next;
                whole_nodes[next++] = node;
            }
        }
        part->platform->accelerator_count = pass == 0 ? next : part->platform->accelerator_count;
    }
    part->whole_nodes = whole_nodes;
    part->own_nodes = own_nodes;
}

static void copy_nodes(const struct platform *whole, const int *designs, const struct platform_part *part,
                       struct arena *arena)
{
    struct platform *platform = part->platform;
    platform->nodes.items = NEW_ARRAY(arena, struct node, whole->nodes.count);
    platform->node_names = (struct table){0};
    for (int n = 0; n < whole->nodes.count; n++) {
        const int source = part->whole_nodes[n];
        struct node *node = &platform->nodes.items[n];
        *node = whole->nodes.items[source];
        table_put_text(&platform->node_names, arena, node->name, n);
        if (node->kind == NODE_ACCELERATOR && designs[source] == UNBUILT) {
            node->kind = NODE_SWITCH;
            node->memory_bytes = 0;
            node->designs = (int_list){0};
        } else if (node->kind == NODE_ACCELERATOR && designs[source] != NONE) {
            node->designs = (int_list){COPY_ARRAY(arena, int, &designs[source], 1), 1, 1};
        }
    }
}

static void copy_links(const struct platform *whole, const int *designs, const struct platform_part *part,
                       struct arena *arena)
{
    const bool *is_left_out = platform_unbuilt_links(whole, designs, arena);
    struct link *links = COPY_ARRAY(arena, struct link, whole->links.items, whole->links.count);
    for (int l = 0; l < whole->links.count; l++) {
        for (int end = 0; end < 2; end++)
            links[l].ends[end] = part->own_nodes[links[l].ends[end]];
        if (is_left_out && is_left_out[l]) { /* a figure that is not stated stays so */
            links[l].cost *= 0;
            links[l].cost_per_gbps *= 0;
            links[l].power_w *= 0;
        }
    }
    part->platform->links.items = links;
}

struct platform_part platform_part_create(const struct platform *whole, const int *designs,
                                          struct arena *arena)
{
    struct platform_part part = {COPY_ARRAY(arena, struct platform, whole, 1)};
    struct platform *platform = part.platform;
    renumber_nodes(whole, designs, &part, arena);
    copy_nodes(whole, designs, &part, arena);
    copy_links(whole, designs, &part, arena);
    int *groups = whole->set_groups ? NEW_ARRAY(arena, int, platform->accelerator_count) : NULL;
    for (int a = 0; groups && a < platform->accelerator_count; a++)
        groups[a] = whole->set_groups[part.whole_nodes[a]];
    platform->set_groups = groups;
    platform->dimensions.count =
        platform->accelerator_count == whole->accelerator_count ? whole->dimensions.count : 0;
    platform->router = router_follow(platform, whole, arena);
    router_renumber(platform->router, part.whole_nodes, part.own_nodes);
    return part;
}
