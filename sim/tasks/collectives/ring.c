/* Ring collectives: each member sends to the next in the order listed.
 * The time spent adding values is the design model's business. */
#include "sim/tasks/script.h"

/* The buffer goes down the line in n - 1 pieces, each passed on as soon as it has arrived. */
static void describe_broadcast(const struct collective *collective, struct script *script)
{
    const int edges = collective->member_count - 1;
    for (int member = 0; member < edges; member++) {
        script_add_stream(script,
                          (struct stream){member, member + 1, edges, collective->bytes, .pieces = edges});
        if (member > 0)
            script_wait(script, member - 1, 1, 1);
    }
}

/* A member passes on the piece that it received last. Member i owns piece i: an all-gather starts from it,
 * a reduce-scatter ends with it, and an all-reduce is the second followed by the first. */
void describe_ring(const struct collective *collective, struct script *script)
{
    if (collective->kind == COLLECTIVE_BROADCAST) {
        describe_broadcast(collective, script);
        return;
    }
    const int count = collective->member_count;
    const int steps = (collective->kind == COLLECTIVE_ALL_REDUCE ? 2 : 1) * (count - 1);
    for (int member = 0; member < count; member++) {
        const int previous = (member + count - 1) % count;
        const int first_piece = collective->kind == COLLECTIVE_ALL_GATHER ? member : previous;
        script_add_stream(script, (struct stream){member, (member + 1) % count, steps, collective->bytes,
                                                  count, first_piece, .backwards = true});
        script_wait(script, previous, 0, 1);
    }
}
