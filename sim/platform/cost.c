/* Adds up what a platform's parts cost, in whatever currency its file uses. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/platform/platform.h"

#define BYTES_PER_S_IN_GBPS 125e6

static double link_cost(const struct link *link)
{
    const double stated_bytes_per_s = link->bytes_per_s / (1 - link->lost_share);
    return add_stated(link->cost, link->cost_per_gbps * (stated_bytes_per_s / BYTES_PER_S_IN_GBPS));
}

/* Returns NAN only if no design on offer states a cost, so the choice does not decide whether there is
 * one. */
static double accelerator_cost(const struct platform *platform, int accelerator, int chosen)
{
    double least = INFINITY;
    bool is_stated = false;
    EACH (design, platform->nodes.items[accelerator].designs) {
        const double cost = platform->designs.items[*design].cost;
        is_stated |= !isnan(cost);
        if (chosen == NONE || chosen == *design)
            least = fmin(least, add_stated(0, cost));
    }
    return is_stated ? least : NAN;
}

double platform_cost(const struct platform *platform, const int *designs)
{
    double cost = NAN;
    for (int i = 0; i < platform->accelerator_count; i++)
        cost = add_stated(cost, accelerator_cost(platform, i, designs ? designs[i] : NONE));
    EACH (node, platform->nodes)
        cost = add_stated(cost, node->cost);
    EACH (link, platform->links)
        cost = add_stated(cost, link_cost(link));
    return cost;
}
