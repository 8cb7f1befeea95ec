/* Lowers sends and receives. A send is a transfer, which does not wait for its receive. The receive is a join
 * that waits for it. Those with the same source, destination and tag pair up in the order of their files.
 * PyTorch's converter names no peer, but only a group. In a group of two, the peer is the other member. */
#include "sim/tasks/chakra/groups.h"

#include <assert.h>

struct envelope {
    int64_t from, to, tag;
};

struct receive {
    int task;
    int64_t bytes; /* 0 if the node states no size */
};

struct message_queue {
    struct envelope envelope;
    int_list sends;
    LIST(struct receive) receives;
};

/* A send or a receive. They form a list, in the order in which they were read. */
struct trace_message {
    int task, rank;
    int peer; /* or NONE */
    bool sends;
    int64_t tag, bytes;
    struct process_group *group; /* if it names one, or has no peer */
    struct trace_message *next;
};

int lower_message(struct lowering *lowering, const struct trace_node *node)
{
    const bool sends = node->type == TRACE_SEND;
    const enum attribute own = sends ? COMM_SRC : COMM_DST;
    const enum attribute other = sends ? COMM_DST : COMM_SRC;
    if (node->has[own] && node->numbers[own] != lowering->rank) {
        error_set(lowering->error, ERROR_INPUT, "%s is %lld in the file of rank %d; check the files' numbers",
                  attribute_names[own], (long long)node->numbers[own], lowering->rank);
        return NONE;
    }
    if (node->has[other] && !lowering_check_rank(lowering, node, other))
        return NONE;
    const struct task transfer = {TASK_TRANSFER, .transfer = {lowering->rank, NONE, node->numbers[COMM_SIZE]},
                                  .locks = lowering->port};
    struct trace_message *message = NEW(lowering->scratch, struct trace_message);
    *message =
        (struct trace_message){lowering_add(lowering, node, sends ? transfer : (struct task){TASK_JOIN}),
                               lowering->rank,
                               node->has[other] ? (int)node->numbers[other] : NONE,
                               sends,
                               node->numbers[COMM_TAG],
                               node->numbers[COMM_SIZE]};
    if (!node->has[other] || node->group.size > 0)
        message->group = group_note_user(lowering, node->group);
    *(lowering->last_message ? &lowering->last_message->next : &lowering->first_message) = message;
    lowering->last_message = message;
    return message->task;
}

static bool find_peer(const struct lowering *lowering, struct trace_message *message)
{
    const int_list members = group_members(lowering, message->group);
    const int position = int_list_find(members, message->rank);
    if (members.count == 2 && position != NONE && members.items[1 - position] < lowering->files.count) {
        message->peer = members.items[1 - position];
        return true;
    }
    error_set(lowering->error, ERROR_INPUT,
              "its %s is missing, and its group \"%s\" is not itself and one other rank; give the other rank",
              attribute_names[message->sends ? COMM_DST : COMM_SRC], message->group->name);
    return lowering_locate_error(lowering, message->task);
}

typedef LIST(struct message_queue) queue_list;

static bool sort_into_queues(const struct lowering *lowering, queue_list *queues)
{
    struct table indices = {0};
    for (struct trace_message *message = lowering->first_message; message; message = message->next) {
        if (message->peer == NONE && !find_peer(lowering, message))
            return false;
        const struct envelope envelope = {message->sends ? message->rank : message->peer,
                                          message->sends ? message->peer : message->rank, message->tag};
        const int index = table_number(&indices, lowering->scratch, &envelope, sizeof envelope);
        if (index == queues->count)
            PUSH(lowering->scratch, queues, (struct message_queue){envelope});
        assert(queues->items);
        struct message_queue *queue = &queues->items[index];
        if (message->sends) {
            lowering->trace->graph->tasks.items[message->task].transfer.to = message->peer;
            PUSH(lowering->scratch, &queue->sends, message->task);
        } else {
            PUSH(lowering->scratch, &queue->receives, (struct receive){message->task, message->bytes});
        }
    }
    return true;
}

static bool check_counts(const struct lowering *lowering, const struct message_queue *queue)
{
    const int sends = queue->sends.count;
    const int receives = queue->receives.count;
    if (sends == receives)
        return true;
    const struct envelope envelope = queue->envelope;
    error_set(lowering->error, ERROR_INPUT,
              "this %s is unmatched: with tag %lld, rank %lld sends %d and rank %lld receives %d; "
              "check that both files are whole and of one run",
              sends > receives ? "send" : "receive", (long long)envelope.tag, (long long)envelope.from, sends,
              (long long)envelope.to, receives);
    return lowering_locate_error(lowering, sends > receives ? queue->sends.items[receives]
                                                            : queue->receives.items[sends].task);
}

static bool pair_up(const struct lowering *lowering, int send, struct receive receive)
{
    const int64_t bytes = lowering->trace->graph->tasks.items[send].transfer.bytes;
    task_graph_depend(lowering->trace->graph, send, receive.task, 0);
    if (receive.bytes == 0 || receive.bytes == bytes)
        return true;
    error_set(lowering->error, ERROR_INPUT,
              "it receives %lld bytes, but %s sends %lld; tell messages apart by comm_tag",
              (long long)receive.bytes, trace_task_label(lowering->trace, send, lowering->scratch),
              (long long)bytes);
    return lowering_locate_error(lowering, receive.task);
}

bool messages_match(struct lowering *lowering)
{
    queue_list queues = {0};
    if (!sort_into_queues(lowering, &queues))
        return false;
    EACH (queue, queues) {
        if (!check_counts(lowering, queue))
            return false;
        for (int i = 0; i < queue->sends.count; i++)
            if (!pair_up(lowering, queue->sends.items[i], queue->receives.items[i]))
                return false;
    }
    return true;
}
