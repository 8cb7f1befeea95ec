/* Times work under slowdowns. Speeds are constant between changes, so it goes from one change to the next. */
#include "sim/engine/slowdown.h"

#include <math.h>

bool slows_links(slowdown_list slowdowns)
{
    EACH (slowdown, slowdowns)
        if (slowdown->link != NONE)
            return true;
    return false;
}

/* Returns the speed factor of a link or an accelerator, once the first `count` slowdowns are in force. */
static double factor_of(slowdown_list slowdowns, int count, int link, int accelerator)
{
    while (--count >= 0)
        if (slowdowns.items[count].link == link && slowdowns.items[count].accelerator == accelerator)
            return slowdowns.items[count].factor;
    return 1;
}

/* What does the work: an accelerator, or a route. */
struct resource {
    int accelerator;
    const struct platform *platform;
    const struct route *route;
};

static double speed_of(slowdown_list slowdowns, int count, struct resource resource)
{
    if (!resource.route)
        return factor_of(slowdowns, count, NONE, resource.accelerator);
    double bytes_per_s = resource.route->window_bytes_per_s;
    for (const int *channel = resource.route->channels;
         channel < resource.route->channels + resource.route->hop_count; channel++)
        bytes_per_s = fmin(bytes_per_s, channel_link(resource.platform, *channel)->bytes_per_s *
                                            factor_of(slowdowns, count, *channel / 2, NONE));
    return bytes_per_s;
}

static double duration_s(slowdown_list slowdowns, struct resource resource, double start_s, double work)
{
    double spent_s = 0;
    for (int count = 0;; count++) {
        const double stretch_s =
            count < slowdowns.count ? slowdowns.items[count].at_s - start_s - spent_s : INFINITY;
        if (stretch_s <= 0)
            continue;
        const double speed = speed_of(slowdowns, count, resource);
        if (work <= speed * stretch_s)
            return spent_s + work / speed;
        work -= speed * stretch_s;
        spent_s += stretch_s;
    }
}

double slowed_compute_s(slowdown_list slowdowns, int accelerator, double start_s, double time_s)
{
    return slowdowns.count == 0 ? time_s
                                : duration_s(slowdowns, (struct resource){accelerator}, start_s, time_s);
}

double slowed_flow_s(slowdown_list slowdowns, const struct platform *platform, const struct route *route,
                     double start_s, int64_t bytes)
{
    return slowdowns.count == 0
               ? (double)bytes / route->bytes_per_s
               : duration_s(slowdowns, (struct resource){NONE, platform, route}, start_s, (double)bytes);
}
