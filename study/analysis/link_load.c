/* A slowed link could carry less, so the same bytes load it more. */
#include "study/analysis/link_load.h"

#include "study/printable.h"

/* Each change of speed counts for the share of the latency that is left after it. */
static const double *mean_speeds(const struct result *result, struct arena *arena)
{
    const int count = result->problem->platform->links.count;
    const double latency_s = result->timeline->latency_s;
    double *means = NEW_ARRAY(arena, double, count);
    double *speeds = NEW_ARRAY(arena, double, count);
    for (int link = 0; link < count; link++)
        means[link] = speeds[link] = 1;
    EACH (slowdown, result->replay.slowdowns) {
        if (slowdown->link == NONE || slowdown->at_s >= latency_s)
            continue;
        means[slowdown->link] +=
            (slowdown->factor - speeds[slowdown->link]) * (1 - slowdown->at_s / latency_s);
        speeds[slowdown->link] = slowdown->factor;
    }
    return means;
}

struct link_loads link_loads_of(const struct result *result, struct arena *arena)
{
    const struct platform *platform = result->problem->platform;
    const double *speeds = mean_speeds(result, arena);
    double *loads = NEW_ARRAY(arena, double, platform_channel_count(platform));
    for (int channel = 0; channel < platform_channel_count(platform); channel++)
        loads[channel] = fraction((double)result->timeline->channels[channel].bytes,
                                  channel_link(platform, channel)->bytes_per_s * speeds[channel / 2] *
                                      result->timeline->latency_s);
    return (struct link_loads){speeds, loads};
}
