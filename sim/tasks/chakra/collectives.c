/* Lowers a trace's collectives. The k-th collective of a group in each member's file becomes one task, which
 * waits for all that any member's node waits for. Its members are filled in once all ranks have been read. */
#include "sim/base/number.h"
#include "sim/tasks/chakra/groups.h"

/* The kinds by Chakra's comm_type. The ninth is a reduce-scatter in equal blocks. */
static const enum collective_kind kinds[] = {
    COLLECTIVE_ALL_REDUCE,     COLLECTIVE_REDUCE,    COLLECTIVE_ALL_GATHER, COLLECTIVE_GATHER,
    COLLECTIVE_SCATTER,        COLLECTIVE_BROADCAST, COLLECTIVE_ALL_TO_ALL, COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_REDUCE_SCATTER, COLLECTIVE_BARRIER,
};

static bool read_kind(const struct lowering *lowering, const struct trace_node *node,
                      enum collective_kind *kind)
{
    const int64_t type = node->numbers[COMM_TYPE];
    if (!node->has[COMM_TYPE] || type < 0 || type >= LENGTH(kinds))
        return FAIL(lowering->error, ERROR_INPUT, "its comm_type is %s; write one from 0 to %d",
                    node->has[COMM_TYPE] ? "unknown" : "missing", LENGTH(kinds) - 1);
    *kind = kinds[type];
    return node->has[COMM_SIZE] || *kind == COLLECTIVE_BARRIER ||
           FAIL(lowering->error, ERROR_INPUT, "its comm_size is missing; give the bytes of the %s",
                collective_kind_names[*kind]);
}

static bool read_root(const struct lowering *lowering, const struct trace_node *node,
                      enum collective_kind kind, int *root)
{
    const bool distributes = kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_SCATTER;
    const bool collects = kind == COLLECTIVE_REDUCE || kind == COLLECTIVE_GATHER;
    const enum attribute attribute = distributes ? COMM_SRC : COMM_DST;
    const bool is_given = (distributes || collects) && node->has[attribute];
    *root = is_given ? (int)node->numbers[attribute] : NONE;
    return !is_given || lowering_check_rank(lowering, node, attribute);
}

static bool join_call(struct lowering *lowering, const struct process_group *group, struct group_call *call,
                      const struct collective *own, int root)
{
    struct collective *first = &lowering->trace->graph->tasks.items[call->task].collective;
    if (first->kind == own->kind && own->kind == COLLECTIVE_ALL_TO_ALL && first->bytes != own->bytes) {
        lowering_note(lowering, "An all-to-all whose ranks differ in size takes the largest for all.");
        first->bytes = max_int64(first->bytes, own->bytes);
    } else if (first->kind != own->kind || first->bytes != own->bytes) {
        return FAIL(lowering->error, ERROR_INPUT,
                    "the ranks of group \"%s\" disagree: this is %s of %lld bytes, but %s is %s of %lld; "
                    "list the same collectives in the same order",
                    group->name, collective_kind_names[own->kind], (long long)own->bytes,
                    trace_task_label(lowering->trace, call->task, lowering->scratch),
                    collective_kind_names[first->kind], (long long)first->bytes);
    }
    if (root != NONE && call->root != NONE && root != call->root)
        return FAIL(lowering->error, ERROR_INPUT,
                    "the ranks of group \"%s\" disagree: the root is rank %d here and rank %d before; give "
                    "all the same",
                    group->name, root, call->root);
    call->root = root == NONE ? call->root : root;
    return true;
}

int lower_collective(struct lowering *lowering, const struct trace_node *node)
{
    struct task task = {TASK_COLLECTIVE};
    int root = NONE;
    if (!read_kind(lowering, node, &task.collective.kind) ||
        !read_root(lowering, node, task.collective.kind, &root))
        return NONE;
    task.collective.bytes = task.collective.kind == COLLECTIVE_BARRIER ? 0 : node->numbers[COMM_SIZE];
    struct process_group *group = group_of_collective(lowering, node);
    if (!group)
        return NONE;
    if (group->callers.count == 0 || group->callers.items[group->callers.count - 1].rank != lowering->rank)
        PUSH(lowering->scratch, &group->callers, (struct caller){lowering->rank});
    const int position = group->callers.items[group->callers.count - 1].call_count++;
    if (position == group->calls.count) {
        const struct group_call call = {lowering_add(lowering, node, task), root};
        PUSH(lowering->scratch, &group->calls, call);
        return call.task;
    }
    struct group_call *call = &group->calls.items[position];
    return join_call(lowering, group, call, &task.collective, root) ? call->task : NONE;
}

static const int *ports_of(const struct lowering *lowering, int_list members)
{
    int *ports = NEW_ARRAY(lowering->arena, int, members.count + 1);
    for (int i = 0; i < members.count; i++)
        ports[i] = lock_of(members.items[i], LOCK_PORT);
    ports[members.count] = NONE;
    return ports;
}

/* Sets the collective's members, rotated so that the root comes first. */
static bool place_members(const struct lowering *lowering, int_list members, int root,
                          struct collective *collective)
{
    const int first = root == NONE ? 0 : int_list_find(members, root);
    if (first == NONE)
        return FAIL(lowering->error, ERROR_INPUT, "its root, rank %d, is not in its group; name a member",
                    root);
    int *rotated = first == 0 ? members.items : NEW_ARRAY(lowering->arena, int, members.count);
    for (int i = 0; first > 0 && i < members.count; i++)
        rotated[i] = members.items[(first + i) % members.count];
    collective->members = rotated;
    collective->member_count = members.count;
    return true;
}

/* Completes a collective once its members are known. The comm_size of an all-gather is one rank's shard. */
static bool complete_call(struct lowering *lowering, struct process_group *group, struct group_call call)
{
    const int_list members = group->members;
    struct collective *collective = &lowering->trace->graph->tasks.items[call.task].collective;
    if (collective->kind == COLLECTIVE_ALL_GATHER &&
        (!checked_multiply(collective->bytes, members.count, &collective->bytes) ||
         collective->bytes > MOST_TASK_BYTES))
        return FAIL(lowering->error, ERROR_INPUT, "its shards add up to more than 2^60 bytes; send less");
    return place_members(lowering, members, call.root, collective) &&
           (lowering->system ? astra_rules_apply(lowering, group, collective)
                             : collective_check(collective, lowering->error));
}

bool collectives_complete(struct lowering *lowering)
{
    for (int index = 0; index < lowering->groups.count; index++) {
        struct process_group *group = lowering->groups.items[index];
        if (group->calls.count == 0)
            continue;
        if (!group_check_members(lowering, group))
            return false;
        const int *ports = lowering->system ? ports_of(lowering, group->members) : NULL;
        EACH (call, group->calls) {
            lowering->trace->graph->tasks.items[call->task].locks = ports;
            if (!complete_call(lowering, group, *call))
                return lowering_locate_error(lowering, call->task);
        }
    }
    return true;
}
