/* Searches depth first for as many rings as it can. It lays ring after ring, backs up into earlier ones when
 * it is stuck, and keeps the best set seen. The problem is NP-hard, so it has a fixed number of steps. */
#include "sim/tasks/collectives/mesh.h"

#include <math.h>

#include "sim/base/number.h"

enum { MOST_MEMBERS = 64, MOST_RINGS_A_LINK = 4, MOST_STEPS = 20000 };

struct mesh {
    int count;
    int room[MOST_MEMBERS][MOST_MEMBERS]; /* how many more rings may go from one member to another */
    bool half_duplex[MOST_MEMBERS][MOST_MEMBERS];
    int path[MOST_RINGS * MOST_MEMBERS + 1]; /* each ring starts at member 0, where the one before ended */
    uint64_t visited[MOST_RINGS];            /* by ring: one bit for each member */
};

static double direct_bytes_per_s(const struct route *route)
{
    return route->hop_count == 1 ? route->bytes_per_s : 0;
}

/* Returns the bandwidth that one ring takes. It is that of the narrowest link, but no less than lets the
 * widest link carry MOST_RINGS_A_LINK rings. */
static double ring_bytes_per_s(const struct collective *collective, const struct platform *platform)
{
    double narrowest = INFINITY;
    double widest = 0;
    for (int from = 0; from < collective->member_count; from++) {
        for (int to = 0; to < collective->member_count; to++) {
            const double width = direct_bytes_per_s(member_route(collective, platform, from, to));
            narrowest = width > 0 ? fmin(narrowest, width) : narrowest;
            widest = fmax(widest, width);
        }
    }
    return fmax(narrowest, widest / MOST_RINGS_A_LINK);
}

/* Works out how many rings fit on each link. Returns an upper bound on the number of rings. */
static int measure_room(struct mesh *mesh, const struct collective *collective,
                        const struct platform *platform)
{
    const double unit = ring_bytes_per_s(collective, platform);
    int bound = MOST_RINGS;
    for (int from = 0; from < mesh->count; from++) {
        int exits = 0;
        for (int to = 0; to < mesh->count; to++) {
            const struct route *route = member_route(collective, platform, from, to);
            mesh->room[from][to] = (int)(direct_bytes_per_s(route) / unit);
            mesh->half_duplex[from][to] =
                route->hop_count == 1 && channel_link(platform, route->channels[0])->half_duplex;
            exits += mesh->room[from][to];
        }
        bound = (int)min_int64(bound, exits);
    }
    return bound;
}

/* Takes the step from path[length] to the next if `change` is -1, and takes it back if it is 1. */
static void change_room(struct mesh *mesh, int length, int change)
{
    const int from = mesh->path[length];
    const int to = mesh->path[length + 1];
    mesh->room[from][to] += change;
    if (mesh->half_duplex[from][to])
        mesh->room[to][from] += change;
    mesh->visited[length / mesh->count] ^= UINT64_C(1) << to;
}

/* Returns the next member after `tried` that the path can step to, in circular order, or NONE. */
static int next_open(const struct mesh *mesh, int length, int tried)
{
    const int from = mesh->path[length];
    const bool closes = (length + 1) % mesh->count == 0;
    for (int to = (tried + 1) % mesh->count; to != from; to = (to + 1) % mesh->count)
        if (mesh->room[from][to] > 0 && (to == 0) == closes &&
            !(mesh->visited[length / mesh->count] >> to & 1))
            return to;
    return NONE;
}

int_list mesh_find_rings(const struct collective *collective, const struct platform *platform,
                         struct arena *arena)
{
    int_list best = {0};
    if (collective->member_count > MOST_MEMBERS)
        return best;
    struct mesh *mesh = NEW(arena, struct mesh);
    mesh->count = collective->member_count;
    const int full_length = measure_room(mesh, collective, platform) * mesh->count;
    for (int step = 0, length = 0, tried = 0; step < MOST_STEPS && length < full_length; step++) {
        const int next = next_open(mesh, length, tried);
        if (next == NONE && length == 0)
            break;
        if (next == NONE) {
            tried = mesh->path[length--];
            change_room(mesh, length, 1);
            continue;
        }
        tried = mesh->path[length + 1] = next;
        change_room(mesh, length++, -1);
        if (next == 0 && length > best.count)
            best = int_list_copy((int_list){mesh->path, length}, arena);
    }
    return best;
}
