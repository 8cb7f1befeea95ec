/* Sums each channel's busy time as flows are added. Draining walks the flows' routes again, to read the sums
 * and then to clear them, so it never looks at an idle channel. */
#include "sim/platform/routing/load.h"

#include <limits.h>
#include <math.h>

struct load {
    const struct platform *platform;
    struct arena *arena;
    double *busy_s; /* by channel */
    LIST(const struct route *) flows;
    double energy_j;
    double slowest_alone_s; /* of the flows that a window holds back */
    /* With multicast, the copies of a flow skip the channels that have its number. */
    int64_t flow_number;
    int flow_source;
    int64_t *channel_flows; /* by channel: the number of the last flow on it */
};

struct load *load_create(const struct platform *platform, struct arena *arena)
{
    struct load *load = NEW(arena, struct load);
    load->platform = platform;
    load->arena = arena;
    load->busy_s = NEW_ARRAY(arena, double, platform_channel_count(platform));
    if (platform->has_multicast)
        load->channel_flows = NEW_ARRAY(arena, int64_t, platform_channel_count(platform));
    return load;
}

static double carrying_s(const struct load *load, int channel, int64_t bytes)
{
    return (double)bytes * (1 / channel_link(load->platform, channel)->bytes_per_s);
}

void load_add_piece(struct load *load, int from, int to, int64_t bytes, bool is_same_piece)
{
    load->flow_number += !is_same_piece || from != load->flow_source;
    load->flow_source = from;
    if (from == to)
        return;
    const struct route *route = platform_route(load->platform, from, to);
    for (const int *channel = route->channels; channel < route->channels + route->hop_count; channel++) {
        if (load->channel_flows && load->channel_flows[*channel] == load->flow_number)
            continue;
        if (load->channel_flows)
            load->channel_flows[*channel] = load->flow_number;
        load->busy_s[*channel] += carrying_s(load, *channel, bytes);
        const double joules_per_bit = channel_link(load->platform, *channel)->joules_per_bit;
        load->energy_j += joules_per_bit > 0 ? joules_per_bit * CHAR_BIT * (double)bytes : 0;
    }
    PUSH(load->arena, &load->flows, route);
    if (route->bytes_per_s == route->window_bytes_per_s)
        load->slowest_alone_s =
            fmax(load->slowest_alone_s, route->latency_s + (double)bytes / route->bytes_per_s);
}

void load_add(struct load *load, int from, int to, int64_t bytes)
{
    load_add_piece(load, from, to, bytes, false);
}

double load_busiest_with_s(const struct load *load, int from, int to, int64_t bytes)
{
    const struct route *route = platform_route(load->platform, from, to);
    double busiest_s = 0;
    for (int hop = 0; hop < route->hop_count; hop++) {
        const int channel = route->channels[hop];
        busiest_s = fmax(busiest_s, load->busy_s[channel] + carrying_s(load, channel, bytes));
    }
    return busiest_s;
}

double load_energy_j(const struct load *load)
{
    return load->energy_j;
}

double load_drain_s(struct load *load)
{
    double longest_s = load->slowest_alone_s;
    EACH (flow, load->flows)
        for (int hop = 0; hop < (*flow)->hop_count; hop++) {
            double end_s = (*flow)->latency_s + load->busy_s[(*flow)->channels[hop]];
            longest_s = end_s > longest_s ? end_s : longest_s;
        }
    EACH (flow, load->flows)
        for (int hop = 0; hop < (*flow)->hop_count; hop++)
            load->busy_s[(*flow)->channels[hop]] = 0;
    load->flows.count = 0;
    load->slowest_alone_s = load->energy_j = 0;
    return longest_s;
}
