/* Lowers sends and receives. A send is a transfer, which does not wait for its receive. The receive is a join
 * that waits for it. Those with the same source, destination and tag pair up in the order of their files. */
#include "sim/tasks/chakra/lowering.h"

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

static struct message_queue *queue_of(struct lowering *lowering, struct envelope envelope)
{
    const int index = table_number(&lowering->queue_indices, lowering->scratch, &envelope, sizeof envelope);
    if (index == lowering->queues.count)
        PUSH(lowering->scratch, &lowering->queues,
             COPY_ARRAY(lowering->scratch, struct message_queue, &(struct message_queue){envelope}, 1));
    return lowering->queues.items[index];
}

static bool check_ends(const struct lowering *lowering, const struct trace_node *node, enum attribute own,
                       enum attribute other)
{
    if (node->has[own] && node->numbers[own] != lowering->rank)
        return FAIL(lowering->error, ERROR_INPUT,
                    "%s is %lld in the file of rank %d; check the files' numbers", attribute_names[own],
                    (long long)node->numbers[own], lowering->rank);
    return lowering_check_rank(lowering, node, other);
}

int lower_message(struct lowering *lowering, const struct trace_node *node)
{
    const bool sends = node->type == TRACE_SEND;
    if (!check_ends(lowering, node, sends ? COMM_SRC : COMM_DST, sends ? COMM_DST : COMM_SRC))
        return NONE;
    const int from = sends ? lowering->rank : (int)node->numbers[COMM_SRC];
    const int to = sends ? (int)node->numbers[COMM_DST] : lowering->rank;
    const int64_t bytes = node->numbers[COMM_SIZE];
    struct message_queue *queue = queue_of(lowering, (struct envelope){from, to, node->numbers[COMM_TAG]});
    const struct task transfer = {TASK_TRANSFER, .transfer = {from, to, bytes}, .locks = lowering->port};
    const int task = lowering_add(lowering, node, sends ? transfer : (struct task){TASK_JOIN});
    if (sends)
        PUSH(lowering->scratch, &queue->sends, task);
    else
        PUSH(lowering->scratch, &queue->receives, (struct receive){task, bytes});
    return task;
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
    for (int index = 0; index < lowering->queues.count; index++) {
        const struct message_queue *queue = lowering->queues.items[index];
        if (!check_counts(lowering, queue))
            return false;
        for (int i = 0; i < queue->sends.count; i++)
            if (!pair_up(lowering, queue->sends.items[i], queue->receives.items[i]))
                return false;
    }
    return true;
}
