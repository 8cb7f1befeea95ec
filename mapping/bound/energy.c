/* Adds up three parts: the least power of the machine for the least latency, each layer on the design that
 * needs least for it, and the cheapest route for what must be brought in. */
#include "mapping/bound/energy.h"

#include <limits.h>
#include <math.h>

#include "mapping/bound/share.h"
#include "sim/base/number.h"
#include "sim/platform/routing/route.h"

double machine_standing_w(const struct platform *platform)
{
    double power_w = 0;
    for (int a = 0; a < platform->accelerator_count; a++) {
        double least_w = INFINITY;
        EACH (design, platform->nodes.items[a].designs)
            least_w = fmin(least_w, design_standing_w(&platform->designs.items[*design]));
        power_w += least_w;
    }
    EACH (link, platform->links)
        power_w = add_stated(power_w, link->power_w);
    return power_w;
}

/* A tile's MACs and time are at least its share of the layer's. Its bytes need not be, so they take the least
 * energy of any design apart. Work that takes no time takes no energy. */
static double work_j(const struct platform *platform, const struct work *work)
{
    double shared_j = INFINITY;
    double joules_per_byte = INFINITY;
    EACH (design, platform->designs) {
        const bool is_free = design_time_s(design, work) == 0;
        const double busy_j = design_busy_w(design) * design_share_s(design, work);
        if (work->layer && !design_runs(design, work->layer))
            continue;
        shared_j =
            fmin(shared_j, is_free ? 0 : add_stated(busy_j, design->joules_per_mac * (double)work->macs));
        joules_per_byte = fmin(joules_per_byte, is_free ? 0 : add_stated(0, design->joules_per_byte));
    }
    const double bytes = (double)work->input_bytes + (double)work->weight_bytes + (double)work->output_bytes;
    return isfinite(shared_j) ? shared_j + joules_per_byte * bytes : 0;
}

static double route_j_per_byte(const struct platform *platform, int from, int to)
{
    if (from == NONE)
        return 0;
    const struct route *route = platform_route(platform, from, to);
    double joules_per_bit = 0;
    for (int hop = 0; hop < route->hop_count; hop++)
        joules_per_bit =
            add_stated(joules_per_bit, channel_link(platform, route->channels[hop])->joules_per_bit);
    return CHAR_BIT * joules_per_bit;
}

static double inbound_j(const struct platform *platform, const struct unavoidable *unavoidable)
{
    bool states_energy = false;
    EACH (link, platform->links)
        states_energy = states_energy || link->joules_per_bit > 0;
    if (!states_energy)
        return 0;
    double input_j = INFINITY;
    double streamed_j = INFINITY;
    for (int a = 0; a < platform->accelerator_count; a++) {
        input_j = fmin(input_j, unavoidable->input_bytes * route_j_per_byte(platform, platform->host, a));
        streamed_j = fmin(streamed_j, unavoidable->streamed_bytes *
                                          route_j_per_byte(platform, platform_backing_store(platform, a), a));
    }
    return input_j + streamed_j;
}

double energy_bound_j(const struct bound_scope *scope, const struct unavoidable *unavoidable)
{
    double energy_j = machine_standing_w(scope->platform) * unavoidable->latency_s +
                      inbound_j(scope->platform, unavoidable);
    EACH (work, unavoidable->works)
        energy_j += work_j(scope->platform, work);
    return energy_j;
}
