/* Each channel sums the numbers of its flows' next channels, and their squares. Those sums show whether all
 * the numbers are equal, and likewise for the previous channels.
 *
 * Two neighbours with the same flows could cover each other, so only the first to ask is covered. No longer
 * circle can form, as no route has one. */
#include "sim/engine/simgrid/covers.h"

#include <math.h>
#include <simgrid/link.h>

enum side { NEXT, PREVIOUS, SIDE_COUNT };

struct channel {
    int64_t flows;
    int64_t sums[SIDE_COUNT], squares[SIDE_COUNT]; /* the end of a route counts as NONE */
    int cover;                                     /* or NONE */
    bool has_changed;
    double bytes_per_s;
    sg_link_t link; /* NULL until it is first needed */
};

struct covers {
    const struct network *network;
    struct channel *channels;
    int_list changed;
};

struct covers *covers_create(const struct network *network)
{
    const struct platform *platform = network->program->platform;
    struct covers *covers = NEW(network->arena, struct covers);
    *covers =
        (struct covers){network, NEW_ARRAY(network->arena, struct channel, platform_channel_count(platform))};
    for (int index = 0; index < platform_channel_count(platform); index++)
        covers->channels[index] =
            (struct channel){.cover = NONE, .bytes_per_s = channel_link(platform, index)->bytes_per_s};
    return covers;
}

static void mark_changed(struct covers *covers, int index)
{
    if (!covers->channels[index].has_changed)
        PUSH(covers->network->arena, &covers->changed, index);
    covers->channels[index].has_changed = true;
}

void covers_note_flow(struct covers *covers, const struct route *route, int change)
{
    for (int hop = 0; hop < route->hop_count; hop++) {
        struct channel *channel = &covers->channels[route->channels[hop]];
        const int64_t neighbours[SIDE_COUNT] = {hop + 1 < route->hop_count ? route->channels[hop + 1] : NONE,
                                                hop > 0 ? route->channels[hop - 1] : NONE};
        channel->flows += change;
        for (int side = 0; side < SIDE_COUNT; side++) {
            channel->sums[side] += change * neighbours[side];
            channel->squares[side] += change * neighbours[side] * neighbours[side];
        }
        mark_changed(covers, route->channels[hop]);
    }
}

static int find_cover(const struct covers *covers, int index)
{
    const struct channel *channel = &covers->channels[index];
    for (int side = 0; side < SIDE_COUNT; side++) {
        const int mean = (int)(channel->sums[side] / channel->flows);
        if (mean != NONE && channel->sums[side] == mean * channel->flows &&
            channel->squares[side] == mean * channel->sums[side] && covers->channels[mean].cover != index &&
            covers->channels[mean].bytes_per_s <= channel->bytes_per_s)
            return mean;
    }
    return NONE;
}

static void update_channel(struct covers *covers, int index)
{
    struct channel *channel = &covers->channels[index];
    const int before = channel->cover;
    channel->has_changed = false;
    if (channel->flows == 0)
        return;
    channel->cover = find_cover(covers, index);
    if (before != NONE && before != channel->cover)
        mark_changed(covers, before); /* this channel may now cover that one */
    if ((before == NONE) == (channel->cover == NONE))
        return;
    if (!channel->link)
        channel->link = simgrid_link(index, covers->network->arena);
    sg_link_set_bandwidth(channel->link, channel->cover == NONE
                                             ? channel->bytes_per_s * covers->network->units_per_byte
                                             : INFINITY);
}

void covers_apply(struct covers *covers)
{
    while (covers->changed.count > 0)
        update_channel(covers, covers->changed.items[--covers->changed.count]);
}
