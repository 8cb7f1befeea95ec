/* Runs several rings at once, each with an equal part of the buffer, as NCCL's channels do.
 *
 * Where the members form groups, every ring goes through the groups in turn, and there is one ring for each
 * gateway. A gateway is a member with a way out of its group, such as a NIC, that no earlier member uses.
 * Over a mesh there is a ring for each direct link, as far as the mesh allows. */
#include "sim/tasks/collectives/rings.h"

#include <assert.h>
#include <math.h>

#include "sim/base/number.h"
#include "sim/platform/routing/load.h"
#include "sim/tasks/collectives/groups.h"
#include "sim/tasks/collectives/mesh.h"
#include "sim/tasks/collectives/ring.h"

enum { MOST_CANDIDATES = 16 }; /* how many are tried as the next member of a ring */

struct ring_finder {
    const struct collective *collective;
    const struct platform *platform;
    struct arena *arena;
    struct load *load; /* counts one byte for each edge laid within a group */
    int_list orders;   /* the rings, one after another */
};

static const struct route *route_of(const struct ring_finder *finder, int from, int to)
{
    return member_route(finder->collective, finder->platform, from, to);
}

static int_list find_gateways(const struct ring_finder *finder, int_list group, int_list next)
{
    int_list gateways = {0};
    int_list ways_out = {0};
    for (int i = 0; i < group.count && gateways.count < MOST_RINGS; i++) {
        const struct route *route = route_of(finder, group.items[i], next.items[i % next.count]);
        const int channel = narrowest_channel(finder->platform, route);
        if (int_list_find(ways_out, channel) != NONE)
            continue;
        PUSH(finder->arena, &ways_out, channel);
        PUSH(finder->arena, &gateways, group.items[i]);
    }
    return gateways;
}

/* Returns the index of the candidate with the fewest hops, and among those with the least busy links. Through
 * one switch, every order loads the links alike. The rings then keep their order, and so stay symmetric. */
static int choose_next(const struct ring_finder *finder, int from, const int *candidates, int count)
{
    const int *members = finder->collective->members;
    int best = 0;
    int best_hops = INT32_MAX;
    double best_s = INFINITY;
    for (int i = 0; i < count && i < MOST_CANDIDATES; i++) {
        const struct route *route = route_of(finder, from, candidates[i]);
        const int hops = route->hop_count;
        const bool is_switched =
            hops == 2 && finder->platform->nodes.items[route->nodes[1]].kind == NODE_SWITCH;
        const double busy_s =
            is_switched ? 0 : load_busiest_with_s(finder->load, members[from], members[candidates[i]], 1);
        if (hops < best_hops || (hops == best_hops && busy_s < best_s)) {
            best = i;
            best_hops = hops;
            best_s = busy_s;
        }
    }
    return best;
}

/* Lays a ring's path through one group. `way_in` and `way_out` are the same only in a group of one. */
static void cross_group(struct ring_finder *finder, int_list group, int way_in, int way_out)
{
    const int first = finder->orders.count;
    const int start = int_list_find(group, way_in);
    for (int i = 0; i < group.count; i++)
        if (group.items[(start + i) % group.count] != way_out)
            PUSH(finder->arena, &finder->orders, group.items[(start + i) % group.count]);
    PUSH(finder->arena, &finder->orders, way_out);
    int *path = &finder->orders.items[first];
    for (int i = 1; i < group.count; i++) {
        const int chosen = i + choose_next(finder, path[i - 1], &path[i], group.count - 1 - i);
        const int member = path[chosen];
        path[chosen] = path[i];
        path[i] = member;
        load_add(finder->load, finder->collective->members[path[i - 1]], finder->collective->members[member],
                 1);
    }
}

/* A ring enters a group by the gateway with the same number as the one it just left by, so it stays on one
 * rail of a network with rails. The number alternates, and takes a third value to close an odd circle. */
static int gateway_shift(int group, int group_count)
{
    return group % 2 == 0 && group == group_count - 1 ? 2 : group % 2;
}

static void lay_through_groups(struct ring_finder *finder, group_list groups)
{
    int_list *gateways = NEW_ARRAY(finder->arena, int_list, groups.count);
    int ring_count = MOST_RINGS;
    for (int i = 0; i < groups.count; i++) {
        gateways[i] = find_gateways(finder, groups.items[i], groups.items[(i + 1) % groups.count]);
        ring_count = (int)min_int64(ring_count, gateways[i].count);
    }
    for (int ring = 0; ring < ring_count; ring++) {
        for (int i = 0; i < groups.count; i++) {
            const int_list group = groups.items[i];
            const int in = (ring + gateway_shift(i, groups.count)) % ring_count;
            const int out = (ring + gateway_shift((i + 1) % groups.count, groups.count)) % ring_count;
            assert(gateways[i].items && group.items);
            const int way_out = ring_count == 1 ? group.items[group.count - 1]
                                                : gateways[i].items[out != in ? out : (in + 1) % ring_count];
            cross_group(finder, group, gateways[i].items[in], way_out);
        }
    }
}

/* Whether the ring as listed and its reverse leave every member by different channels. */
static bool has_two_ways(const struct ring_finder *finder)
{
    const int count = finder->collective->member_count;
    for (int member = 0; member < count; member++) {
        const int next = (member + 1) % count;
        const int onward = route_of(finder, member, next)->channels[0];
        if (onward == route_of(finder, member, (member + count - 1) % count)->channels[0] ||
            channel_link(finder->platform, onward)->half_duplex)
            return false;
    }
    return true;
}

static void lay_as_listed(struct ring_finder *finder)
{
    const int count = finder->collective->member_count;
    for (int member = 0; member < count; member++)
        PUSH(finder->arena, &finder->orders, member);
    if (has_two_ways(finder))
        for (int member = count - 1; member >= 0; member--)
            PUSH(finder->arena, &finder->orders, member);
}

/* Returns the time of one step of all these rings, with so many bytes that latency does not count. */
static double step_s(const struct ring_finder *finder, int_list orders)
{
    const int *members = finder->collective->members;
    const int count = finder->collective->member_count;
    assert(count > 1 && orders.count >= count);
    const int64_t bytes = share_of(INT64_C(1) << 50, count, orders.count);
    load_drain_s(finder->load);
    for (int i = 0; i < orders.count; i++)
        load_add(finder->load, members[orders.items[i]],
                 members[orders.items[i - i % count + (i + 1) % count]], bytes);
    return load_drain_s(finder->load);
}

/* A mesh of unequal links has groups too. Its rings are then laid in both ways, and the faster are taken. */
static void lay_rings(struct ring_finder *finder)
{
    const group_list groups = groups_find(finder->collective, finder->platform, finder->arena);
    const int_list meshed = mesh_find_rings(finder->collective, finder->platform, finder->arena);
    if (groups.count > 1)
        lay_through_groups(finder, groups);
    else if (meshed.count == 0)
        lay_as_listed(finder);
    if (meshed.count > 0 && (groups.count == 1 || step_s(finder, meshed) < step_s(finder, finder->orders)))
        finder->orders = meshed;
}

int_list rings_find(const struct collective *collective, const struct platform *platform, struct arena *arena)
{
    struct ring_finder finder = {collective, platform, arena, load_create(platform, arena)};
    lay_rings(&finder);
    return finder.orders;
}

void describe_rings(const struct collective *collective, struct script *script)
{
    const int_list orders = rings_find(collective, script->platform, script->arena);
    const int count = collective->member_count;
    const int ring_count = orders.count / count;
    const int *order = orders.items;
    for (int ring = 0; ring < ring_count; ring++, order += count)
        ring_add(script, &(struct ring){collective->kind, order, count,
                                        even_part(collective->bytes, ring_count, ring)});
}
