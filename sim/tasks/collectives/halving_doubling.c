/* Recursive halving and doubling, after Rabenseifner. The peers, a power of two of the members, swap half of
 * what they hold with the peer 1, 2, 4, ... places away, and then gather in the reverse order. So the largest
 * messages go between the closest peers.
 *
 * If there are k extra members beyond the power of two, each of the first k peers is followed by one in the
 * list. The extra member hands its data to that peer at the start, and gets its result back at the end. */
#include "sim/base/number.h"
#include "sim/tasks/collectives/script.h"

struct butterfly {
    const struct collective *collective;
    struct script *script;
    int peers, extras;
    /* With the buffer halved down to m parts, peer p holds held_bytes[m + p mod m]. */
    int64_t *held_bytes;
    int *last_received; /* by peer: a stream, or NONE */
};

static int member_of(const struct butterfly *butterfly, int peer)
{
    return peer + (int)min_int64(peer, butterfly->extras);
}

/* Returns the total size of the pieces of the members from `first` up to `end`. */
static int64_t pieces_bytes(const struct collective *collective, int first, int end)
{
    return even_cut(collective->bytes, collective->member_count, end) -
           even_cut(collective->bytes, collective->member_count, first);
}

/* An all-reduce may cut the buffer evenly. In the other kinds, a peer also holds its extra member's piece. */
static void cut_buffer(struct butterfly *butterfly)
{
    const struct collective *collective = butterfly->collective;
    int64_t *held = butterfly->held_bytes =
        NEW_ARRAY(butterfly->script->arena, int64_t, 2 * (int64_t)butterfly->peers);
    for (int peer = 0; peer < butterfly->peers; peer++)
        held[butterfly->peers + peer] =
            collective->kind == COLLECTIVE_ALL_REDUCE
                ? even_part(collective->bytes, butterfly->peers, peer)
                : pieces_bytes(collective, member_of(butterfly, peer), member_of(butterfly, peer + 1));
    for (int parts = butterfly->peers / 2; parts > 1; parts /= 2)
        for (int part = 0; part < parts; part++)
            held[parts + part] = held[2 * parts + part] + held[3 * parts + part];
}

static int add_message(const struct butterfly *butterfly, int from, int to, int64_t bytes)
{
    return script_add_stream(butterfly->script, (struct stream){from, to, 1, bytes, .pieces = 1});
}

static void wait_for_peer(const struct butterfly *butterfly, int peer)
{
    if (butterfly->last_received[peer] != NONE)
        script_wait(butterfly->script, butterfly->last_received[peer], 1, 0);
}

/* Adds one round of swaps. A swap starts when both peers have received their last message. */
static void add_swaps(const struct butterfly *butterfly, int distance, bool halving)
{
    const int first = butterfly->script->streams.count;
    const int parts = 2 * distance;
    for (int peer = 0; peer < butterfly->peers; peer++) {
        const int partner = peer ^ distance;
        add_message(butterfly, member_of(butterfly, peer), member_of(butterfly, partner),
                    butterfly->held_bytes[parts + (halving ? partner : peer) % parts]);
        wait_for_peer(butterfly, peer);
        wait_for_peer(butterfly, partner);
    }
    for (int peer = 0; peer < butterfly->peers; peer++)
        butterfly->last_received[peer] = first + (peer ^ distance);
}

static void add_hand_overs(const struct butterfly *butterfly)
{
    const struct collective *collective = butterfly->collective;
    for (int peer = 0; peer < butterfly->peers; peer++)
        butterfly->last_received[peer] = NONE;
    for (int peer = 0; peer < butterfly->extras; peer++) {
        const int extra = member_of(butterfly, peer) + 1;
        const int64_t bytes = collective->kind == COLLECTIVE_ALL_GATHER
                                  ? pieces_bytes(collective, extra, extra + 1)
                                  : collective->bytes;
        butterfly->last_received[peer] = add_message(butterfly, extra, extra - 1, bytes);
    }
}

static void add_returns(const struct butterfly *butterfly)
{
    const struct collective *collective = butterfly->collective;
    for (int peer = 0; peer < butterfly->extras; peer++) {
        const int extra = member_of(butterfly, peer) + 1;
        const int64_t own_bytes = pieces_bytes(collective, extra, extra + 1);
        int64_t bytes = collective->bytes;
        if (collective->kind != COLLECTIVE_ALL_REDUCE)
            bytes = collective->kind == COLLECTIVE_REDUCE_SCATTER ? own_bytes : bytes - own_bytes;
        add_message(butterfly, extra - 1, extra, bytes);
        wait_for_peer(butterfly, peer);
    }
}

void describe_halving_doubling(const struct collective *collective, struct script *script)
{
    struct butterfly butterfly = {collective, script, .peers = 1};
    while (2 * butterfly.peers <= collective->member_count)
        butterfly.peers *= 2;
    butterfly.extras = collective->member_count - butterfly.peers;
    butterfly.last_received = NEW_ARRAY(script->arena, int, butterfly.peers);
    cut_buffer(&butterfly);
    add_hand_overs(&butterfly);
    if (collective->kind != COLLECTIVE_ALL_GATHER)
        for (int distance = 1; distance < butterfly.peers; distance *= 2)
            add_swaps(&butterfly, distance, true);
    if (collective->kind != COLLECTIVE_REDUCE_SCATTER)
        for (int distance = butterfly.peers / 2; distance >= 1; distance /= 2)
            add_swaps(&butterfly, distance, false);
    add_returns(&butterfly);
}
