/* Direct collectives: every piece goes straight to the member that needs it, all at once. */
#include "sim/tasks/plan.h"

static int add_piece(const struct collective *collective, struct plan *plan, int from, int to, int piece)
{
    const int pieces = collective->member_count;
    return plan_add_stream(plan, (struct stream){from, to, 1, collective->bytes, pieces, piece});
}

/* Every other member sends `owner` the piece that it owns. */
static void add_collection(const struct collective *collective, struct plan *plan, int owner)
{
    for (int member = 0; member < collective->member_count; member++)
        if (member != owner)
            add_piece(collective, plan, member, owner, owner);
}

/* `owner` sends its piece to every other member, once the stream `gate` has ended if there is one. */
static void add_spreading(const struct collective *collective, struct plan *plan, int owner, int gate)
{
    for (int member = 0; member < collective->member_count; member++) {
        if (member == owner)
            continue;
        add_piece(collective, plan, owner, member, owner);
        if (gate != NONE)
            plan_wait(plan, gate, 1, 0);
    }
}

static void add_reduction(const struct collective *collective, struct plan *plan, int owner)
{
    const int first = plan->streams.count;
    add_collection(collective, plan, owner);
    const int gate = plan_add_stream(plan, (struct stream){owner, owner, 1, .pieces = 1});
    for (int stream = first; stream < gate; stream++)
        plan_wait(plan, stream, 1, 0);
    add_spreading(collective, plan, owner, gate);
}

void describe_direct(const struct collective *collective, struct plan *plan)
{
    for (int member = 0; member < collective->member_count; member++) {
        switch (collective->kind) {
        case COLLECTIVE_ALL_REDUCE:
            add_reduction(collective, plan, member);
            break;
        case COLLECTIVE_REDUCE_SCATTER:
        case COLLECTIVE_ALL_TO_ALL:
            add_collection(collective, plan, member);
            break;
        case COLLECTIVE_ALL_GATHER:
            add_spreading(collective, plan, member, NONE);
            break;
        case COLLECTIVE_BROADCAST:
            if (member > 0)
                plan_add_stream(plan, (struct stream){0, member, 1, collective->bytes, .pieces = 1});
            break;
        }
    }
}
