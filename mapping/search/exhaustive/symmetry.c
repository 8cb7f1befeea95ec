/* Two accelerators are symmetric if they have the same memory and designs, and swapping them maps every route
 * onto a route and each channel onto an equal one. Replays break ties by task, never by accelerator. */
#include "mapping/search/exhaustive/symmetry.h"

#include "sim/platform/routing/route.h"

static int swapped(int node, int a, int b)
{
    return node == a ? b : node == b ? a : node;
}

/* `images` has, by channel, one more than the channel that it is known to become. */
static bool routes_match(const struct platform *platform, const struct route *route,
                         const struct route *image, int *images)
{
    if (route->hop_count != image->hop_count || route->window_bytes_per_s != image->window_bytes_per_s)
        return false;
    for (int hop = 0; hop < route->hop_count; hop++) {
        const struct link *link = channel_link(platform, route->channels[hop]);
        const struct link *other = channel_link(platform, image->channels[hop]);
        int *known = &images[route->channels[hop]];
        if (link->bytes_per_s != other->bytes_per_s || link->latency_s != other->latency_s ||
            (*known != 0 && *known != image->channels[hop] + 1))
            return false;
        *known = image->channels[hop] + 1;
    }
    return true;
}

static bool are_symmetric(const struct platform *platform, int a, int b, struct arena *arena)
{
    const struct node *nodes = platform->nodes.items;
    if (nodes[a].memory_bytes != nodes[b].memory_bytes ||
        !int_lists_equal(nodes[a].designs, nodes[b].designs))
        return false;
    int_list ends = {0};
    for (int node = 0; node < platform->nodes.count; node++)
        if (nodes[node].kind != NODE_SWITCH)
            PUSH(arena, &ends, node);
    int *images = NEW_ARRAY(arena, int, platform_channel_count(platform));
    EACH (from, ends)
        EACH (to, ends)
            if (!routes_match(platform, platform_route(platform, *from, *to),
                              platform_route(platform, swapped(*from, a, b), swapped(*to, a, b)), images))
                return false;
    return true;
}

const int *platform_symmetry_classes(const struct platform *platform, struct arena *arena)
{
    int *symmetric = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++) {
        symmetric[a] = a - 1;
        while (symmetric[a] != NONE && !are_symmetric(platform, symmetric[a], a, arena))
            symmetric[a]--;
    }
    return symmetric;
}
