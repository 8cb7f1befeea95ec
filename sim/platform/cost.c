/* Adds up what a platform's parts cost, in whatever currency its file uses, and their area. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/platform/routing/route.h"

#define BYTES_PER_S_IN_GBPS 125e6

static double link_cost(const struct link *link)
{
    const double stated_bytes_per_s = link->bytes_per_s / (1 - link->lost_share);
    return add_stated(link->cost, link->cost_per_gbps * (stated_bytes_per_s / BYTES_PER_S_IN_GBPS));
}

static double design_cost(const struct design *design)
{
    return design->cost;
}

static double design_area_mm2(const struct design *design)
{
    return design->area_mm2;
}

/* Returns NAN only if no design on offer states the figure, so the choice does not decide whether there is
 * one. */
static double accelerators_sum(const struct platform *platform, const int *designs,
                               double (*figure_of)(const struct design *))
{
    double sum = NAN;
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int chosen = designs ? designs[a] : NONE;
        double least = chosen == UNBUILT ? 0 : INFINITY;
        bool is_stated = false;
        EACH (design, platform->nodes.items[a].designs) {
            const double figure = figure_of(&platform->designs.items[*design]);
            is_stated |= !isnan(figure);
            if (chosen == NONE || chosen == *design)
                least = fmin(least, add_stated(0, figure));
        }
        sum = add_stated(sum, is_stated ? least : NAN);
    }
    return sum;
}

static bool is_unbuilt(const struct platform *platform, const int *designs, int node)
{
    return node < platform->accelerator_count && designs[node] == UNBUILT;
}

static bool is_route_end(const struct platform *platform, const int *designs, int node)
{
    return platform->nodes.items[node].kind != NODE_SWITCH && !is_unbuilt(platform, designs, node);
}

const bool *platform_unbuilt_links(const struct platform *platform, const int *designs, struct arena *arena)
{
    bool *is_left_out = NEW_ARRAY(arena, bool, platform->links.count);
    bool matters = false;
    for (int l = 0; designs && l < platform->links.count; l++) {
        const struct link *link = &platform->links.items[l];
        is_left_out[l] =
            is_unbuilt(platform, designs, link->ends[0]) || is_unbuilt(platform, designs, link->ends[1]);
        matters = matters || (is_left_out[l] && (link_cost(link) > 0 || link->power_w > 0));
    }
    for (int from = 0; matters && from < platform->nodes.count; from++) {
        for (int to = 0; is_route_end(platform, designs, from) && to < platform->nodes.count; to++) {
            const bool is_used = is_route_end(platform, designs, to) &&
                                 (from < platform->accelerator_count || to < platform->accelerator_count);
            const struct route *route = is_used ? platform_route(platform, from, to) : NULL;
            for (int hop = 0; route && hop < route->hop_count; hop++)
                is_left_out[route->channels[hop] / 2] = false;
        }
    }
    return matters ? is_left_out : NULL;
}

double platform_cost(const struct platform *platform, const int *designs)
{
    double cost = accelerators_sum(platform, designs, design_cost);
    EACH (node, platform->nodes)
        cost = add_stated(cost, node->cost);
    struct arena scratch = {0};
    const bool *is_left_out = platform_unbuilt_links(platform, designs, &scratch);
    for (int l = 0; l < platform->links.count; l++)
        cost =
            add_stated(cost, (is_left_out && is_left_out[l] ? 0 : 1) * link_cost(&platform->links.items[l]));
    arena_free(&scratch);
    return cost;
}

double platform_area_mm2(const struct platform *platform, const int *designs)
{
    return accelerators_sum(platform, designs, design_area_mm2);
}

bool platform_states_energy(const struct platform *platform)
{
    bool is_stated = false;
    EACH (link, platform->links)
        is_stated = is_stated || !isnan(link->power_w) || !isnan(link->joules_per_bit);
    for (int a = 0; a < platform->accelerator_count; a++)
        EACH (design, platform->nodes.items[a].designs)
            is_stated = is_stated || design_states_energy(&platform->designs.items[*design]);
    return is_stated;
}
