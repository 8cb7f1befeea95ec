/* Direct collectives: every piece goes straight to the member that needs it, all at once. */
#include "sim/tasks/collectives/script.h"

static int add_piece(const struct collective *collective, struct script *script, int from, int to, int piece)
{
    const int pieces = collective->member_count;
    return script_add_stream(script, (struct stream){from, to, 1, collective->bytes, pieces, piece});
}

/* Every other member sends `owner` the piece that it owns. */
static void add_receives(const struct collective *collective, struct script *script, int owner)
{
    for (int member = 0; member < collective->member_count; member++)
        if (member != owner)
            add_piece(collective, script, member, owner, owner);
}

/* `owner` sends its piece to every other member, once the stream `join` has ended if there is one. */
static void add_sends(const struct collective *collective, struct script *script, int owner, int join)
{
    for (int member = 0; member < collective->member_count; member++) {
        if (member == owner)
            continue;
        add_piece(collective, script, owner, member, owner);
        if (join != NONE)
            script_wait(script, join, 1, 0);
    }
}

static void add_reduction(const struct collective *collective, struct script *script, int owner)
{
    const int first = script->streams.count;
    add_receives(collective, script, owner);
    const int join = script_add_stream(script, (struct stream){owner, owner, 1, .pieces = 1});
    for (int stream = first; stream < join; stream++)
        script_wait(script, stream, 1, 0);
    add_sends(collective, script, owner, join);
}

void describe_direct(const struct collective *collective, struct script *script)
{
    for (int member = 0; member < collective->member_count; member++) {
        switch (collective->kind) {
        case COLLECTIVE_ALL_REDUCE:
            add_reduction(collective, script, member);
            break;
        case COLLECTIVE_REDUCE_SCATTER:
        case COLLECTIVE_ALL_TO_ALL:
            add_receives(collective, script, member);
            break;
        case COLLECTIVE_ALL_GATHER:
            add_sends(collective, script, member, NONE);
            break;
        case COLLECTIVE_BROADCAST:
            if (member > 0)
                script_add_stream(script, (struct stream){0, member, 1, collective->bytes, .pieces = 1});
            break;
        case COLLECTIVE_REDUCE:
            if (member > 0)
                script_add_stream(script, (struct stream){member, 0, 1, collective->bytes, .pieces = 1});
            break;
        case COLLECTIVE_GATHER:
            if (member > 0)
                add_piece(collective, script, member, 0, member);
            break;
        case COLLECTIVE_SCATTER:
            if (member > 0)
                add_piece(collective, script, 0, member, member);
            break;
        case COLLECTIVE_BARRIER: /* this algorithm does no barriers */
            break;
        }
    }
}
