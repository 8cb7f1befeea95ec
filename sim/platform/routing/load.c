/* Sums each channel's busy time as flows are added. Draining walks the flows' routes again, to read the sums
 * and then to clear them, so it never looks at an idle channel. */
#include "sim/platform/routing/load.h"

#include <math.h>

struct load {
    const struct platform *platform;
    struct arena *arena;
    double *busy_s; /* by channel */
    LIST(const struct route *) flows;
    double slowest_alone_s; /* of the flows that a window holds back */
};

struct load *load_create(const struct platform *platform, struct arena *arena)
{
    struct load *load = NEW(arena, struct load);
    load->platform = platform;
    load->arena = arena;
    load->busy_s = NEW_ARRAY(arena, double, platform_channel_count(platform));
    return load;
}

static double carrying_s(const struct load *load, int channel, int64_t bytes)
{
    return (double)bytes * (1 / channel_link(load->platform, channel)->bytes_per_s);
}

void load_add(struct load *load, int from, int to, int64_t bytes)
{
    if (from == to)
        return;
    const struct route *route = platform_route(load->platform, from, to);
    for (int hop = 0; hop < route->hop_count; hop++)
        load->busy_s[route->channels[hop]] += carrying_s(load, route->channels[hop], bytes);
    PUSH(load->arena, &load->flows, route);
    if (route->bytes_per_s == route->window_bytes_per_s)
        load->slowest_alone_s =
            fmax(load->slowest_alone_s, route->latency_s + (double)bytes / route->bytes_per_s);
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
    load->slowest_alone_s = 0;
    return longest_s;
}
