/* An actor changes the links' speeds on time. SimGrid caps a flow for good at its route's bandwidth when it
 * starts, and would miss a later recovery. So such a link is lifted to its peak for that one picosecond. */
#include "sim/engine/simgrid/speeds.h"

#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/link.h>
#include <simgrid/semaphore.h>

#include "sim/engine/dispatcher.h"

struct speeds {
    const struct program *program;
    struct arena *arena;
    sg_link_t *links;        /* by channel; NULL for one that no route uses, which SimGrid does not know */
    double *factors, *peaks; /* by link: its factor now, and the highest still to come */
    int_list lifted;         /* the channels that are lifted now */
    sg_sem_t was_lifted;
};

static void set_speed(const struct speeds *speeds, int channel, double factor)
{
    if (speeds->links[channel])
        sg_link_set_bandwidth(speeds->links[channel],
                              channel_link(speeds->program->platform, channel)->bytes_per_s * factor);
}

static double peak_after(slowdown_list slowdowns, int first, int link)
{
    double peak = 0;
    for (int s = first; s < slowdowns.count; s++)
        peak = slowdowns.items[s].link == link ? fmax(peak, slowdowns.items[s].factor) : peak;
    return peak;
}

static void changer_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    const struct speeds *speeds = sg_actor_self_get_data();
    const slowdown_list slowdowns = speeds->program->options.slowdowns;
    for (int s = 0; s < slowdowns.count; s++) {
        const struct slowdown *slowdown = &slowdowns.items[s];
        if (slowdown->link == NONE)
            continue;
        if (slowdown->at_s > simgrid_get_clock())
            sg_actor_sleep_for(fmax(slowdown->at_s - simgrid_get_clock(), INSTANT_S));
        speeds->factors[slowdown->link] = slowdown->factor;
        speeds->peaks[slowdown->link] = peak_after(slowdowns, s + 1, slowdown->link);
        set_speed(speeds, 2 * slowdown->link, slowdown->factor);
        set_speed(speeds, 2 * slowdown->link + 1, slowdown->factor);
    }
}

static void lowerer_main(int argument_count, char **arguments)
{
    (void)argument_count;
    (void)arguments;
    struct speeds *speeds = sg_actor_self_get_data();
    for (;;) {
        sg_sem_acquire(speeds->was_lifted);
        sg_actor_sleep_for(INSTANT_S);
        while (speeds->lifted.count > 0) {
            const int channel = speeds->lifted.items[--speeds->lifted.count];
            set_speed(speeds, channel, speeds->factors[channel / 2]);
        }
    }
}

struct speeds *speeds_start(const struct program *program, const struct hosts *hosts, struct arena *arena)
{
    const slowdown_list slowdowns = program->options.slowdowns;
    const int link_count = program->platform->links.count;
    if (!slows_links(slowdowns))
        return NULL;
    struct speeds *speeds = NEW(arena, struct speeds);
    *speeds = (struct speeds){program,
                              arena,
                              NEW_ARRAY(arena, sg_link_t, platform_channel_count(program->platform)),
                              NEW_ARRAY(arena, double, link_count),
                              NEW_ARRAY(arena, double, link_count),
                              .was_lifted = sg_sem_init(0)};
    EACH (route, hosts->routes)
        for (const int *channel = (*route)->channels; channel < (*route)->channels + (*route)->hop_count;
             channel++)
            speeds->links[*channel] = simgrid_link(*channel, arena);
    for (int link = 0; link < link_count; link++)
        speeds->factors[link] = 1;
    EACH (slowdown, slowdowns)
        if (slowdown->link != NONE)
            speeds->peaks[slowdown->link] = fmax(speeds->peaks[slowdown->link], slowdown->factor);
    simgrid_start_actor(hosts->items[0], changer_main, speeds);
    simgrid_start_actor(hosts->items[0], lowerer_main, speeds);
    return speeds;
}

void speeds_before_flow(struct speeds *speeds, const struct route *route)
{
    for (const int *channel = route->channels; channel < route->channels + route->hop_count; channel++) {
        if (speeds->peaks[*channel / 2] <= speeds->factors[*channel / 2])
            continue;
        const bool is_first = speeds->lifted.count == 0;
        PUSH(speeds->arena, &speeds->lifted, *channel);
        set_speed(speeds, *channel, speeds->peaks[*channel / 2]);
        if (is_first)
            sg_sem_release(speeds->was_lifted);
    }
}
