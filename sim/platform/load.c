/* Sums each channel's busy time as flows are added. Draining walks the flows' routes again, to read the sums
 * and then to clear them, so it never looks at an idle channel. */
#include "sim/platform/load.h"

#include <math.h>

struct channel_load {
    double s_per_byte;
    double busy_s;
};

struct load {
    const struct platform *platform;
    struct arena *arena;
    struct channel_load *channels;
    LIST(const struct route *) flows;
};

struct load *load_create(const struct platform *platform, struct arena *arena)
{
    struct load *load = NEW(arena, struct load);
    load->platform = platform;
    load->arena = arena;
    load->channels = NEW_ARRAY(arena, struct channel_load, platform_channel_count(platform));
    for (int channel = 0; channel < platform_channel_count(platform); channel++)
        load->channels[channel].s_per_byte = 1 / channel_link(platform, channel)->bytes_per_s;
    return load;
}

void load_add(struct load *load, int from, int to, int64_t bytes)
{
    if (from == to)
        return;
    const struct route *route = platform_route(load->platform, from, to);
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct channel_load *channel = &load->channels[route->channels[hop]];
        channel->busy_s += (double)bytes * channel->s_per_byte;
    }
    PUSH(load->arena, &load->flows, route);
}

double load_busiest_with_s(const struct load *load, int from, int to, int64_t bytes)
{
    const struct route *route = platform_route(load->platform, from, to);
    double busiest_s = 0;
    for (int hop = 0; hop < route->hop_count; hop++) {
        const struct channel_load *channel = &load->channels[route->channels[hop]];
        busiest_s = fmax(busiest_s, channel->busy_s + (double)bytes * channel->s_per_byte);
    }
    return busiest_s;
}

double load_drain_s(struct load *load)
{
    double longest_s = 0;
    EACH (flow, load->flows)
        for (int hop = 0; hop < (*flow)->hop_count; hop++) {
            double end_s = (*flow)->latency_s + load->channels[(*flow)->channels[hop]].busy_s;
            longest_s = end_s > longest_s ? end_s : longest_s;
        }
    EACH (flow, load->flows)
        for (int hop = 0; hop < (*flow)->hop_count; hop++)
            load->channels[(*flow)->channels[hop]].busy_s = 0;
    load->flows.count = 0;
    return longest_s;
}
