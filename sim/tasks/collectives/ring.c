/* Ring collectives: each member sends to the next in the order listed.
 * The time spent adding values is the design model's business. */
#include "sim/tasks/collectives/ring.h"

/* A broadcast goes down the line of members in n - 1 pieces, each passed on as soon as it has arrived. A
 * reduce comes up the line instead. */
static void describe_line(const struct collective *collective, struct script *script)
{
    const int edges = collective->member_count - 1;
    const bool is_upward = collective->kind == COLLECTIVE_REDUCE;
    for (int edge = 0; edge < edges; edge++) {
        const int from = is_upward ? edges - edge : edge;
        script_add_stream(script, (struct stream){from, is_upward ? from - 1 : from + 1, edges,
                                                  collective->bytes, .pieces = edges});
        if (edge > 0)
            script_wait(script, edge - 1, 1, 1);
    }
}

static int member_at(const struct ring *ring, int place)
{
    return ring->order ? ring->order[place] : place;
}

/* A member passes on the piece that it received last. Place i owns piece i. An all-gather starts from that
 * piece, a reduce-scatter ends with it, and an all-reduce is a reduce-scatter and then an all-gather. */
int ring_add_edge(struct script *script, const struct ring *ring, int place)
{
    const int count = ring->count;
    const int steps = (ring->kind == COLLECTIVE_ALL_REDUCE ? 2 : 1) * (count - 1);
    const int previous = (place + count - 1) % count;
    const int first_piece = ring->kind == COLLECTIVE_ALL_GATHER ? place : previous;
    const int stream = script_add_stream(
        script, (struct stream){member_at(ring, place), member_at(ring, (place + 1) % count), steps,
                                ring->bytes, count, first_piece, .backwards = true});
    script_wait(script, stream - place + previous, 0, 1);
    return stream;
}

void ring_add(struct script *script, const struct ring *ring)
{
    for (int place = 0; place < ring->count; place++)
        ring_add_edge(script, ring, place);
}

void describe_ring(const struct collective *collective, struct script *script)
{
    if (collective->kind == COLLECTIVE_BROADCAST || collective->kind == COLLECTIVE_REDUCE)
        describe_line(collective, script);
    else
        ring_add(script, &(struct ring){collective->kind, NULL, collective->member_count, collective->bytes});
}

/* An all-to-all in which each piece is passed from neighbour to neighbour, until it has arrived. */
void describe_relay(const struct collective *collective, struct script *script)
{
    const int count = collective->member_count;
    for (int place = 0; place < count; place++) {
        script_add_stream(script, (struct stream){place, (place + 1) % count, count * (count - 1) / 2,
                                                  collective->bytes, count, place});
        script_wait(script, (place + count - 1) % count, 0, 1);
    }
}
