/* Two traces of training, in which no flows meet, and two under heavy contention. In those, each round starts
 * with 20 to 200 us of compute, drawn for each rank. */
#include "tests/bench/targets/traces.h"

#include "sim/base/random.h"
#include "tests/support/chakra_writer.h"

enum { EXCHANGE_RANKS = 64, EXCHANGE_ROUNDS = 20, SEND_ROUNDS = 100, COLLECTIVE_BYTES = 16 << 20 };

typedef LIST(struct written_node) node_list;

static const struct written_attribute on_device = {"is_cpu_op", .field = 27};

/* Gives the node the next id, and returns that. */
static int add_node(node_list *nodes, struct written_node node, struct arena *arena)
{
    node.id = nodes->count + 1;
    PUSH(arena, nodes, node);
    return node.id;
}

static struct written_node random_compute(struct random *random)
{
    return (struct written_node){.type = TRACE_COMPUTE,
                                 .duration_us = random_between(random, 20, 200),
                                 .attributes = {on_device},
                                 .name = "compute"};
}

static bool write_rank(const char *prefix, int rank, node_list nodes, struct arena *arena)
{
    PUSH(arena, &nodes, (struct written_node){0});
    return chakra_write(prefix, rank, chakra_encode(nodes.items, arena), false, arena);
}

static bool write_all_to_alls(struct arena *arena)
{
    struct random random = random_seeded(1);
    struct written_node exchange = {
        .type = TRACE_COLLECTIVE,
        .attributes = {on_device, {"comm_type", WRITTEN_ALL_TO_ALL}, {"comm_size", COLLECTIVE_BYTES}},
        .name = "all_to_all"};
    bool written = true;
    for (int rank = 0; written && rank < EXCHANGE_RANKS; rank++) {
        node_list nodes = {0};
        for (int round = 0; round < EXCHANGE_ROUNDS; round++) {
            struct written_node compute = random_compute(&random);
            compute.after[0] = nodes.count;
            exchange.after[0] = add_node(&nodes, compute, arena);
            add_node(&nodes, exchange, arena);
        }
        written = write_rank("exchange", rank, nodes, arena);
    }
    return written;
}

struct send {
    int from, to, round, bytes;
};

static struct written_node message_node(enum trace_node_type type, struct send send, int after)
{
    enum { INT32_FIELD = 7 };
    return (struct written_node){.type = type,
                                 .after = {after},
                                 .attributes = {on_device,
                                                {"comm_src", send.from, .field = INT32_FIELD},
                                                {"comm_dst", send.to, .field = INT32_FIELD},
                                                {"comm_tag", send.round, .field = INT32_FIELD},
                                                {"comm_size", send.bytes}},
                                 .name = type == TRACE_SEND ? "send" : "receive"};
}

/* In each round, all ranks send the same random distance on, each with a size of its own. A rank's next round
 * waits for its send and its receive. */
static bool write_sends(struct arena *arena)
{
    struct random random = random_seeded(1);
    node_list *ranks = NEW_ARRAY(arena, node_list, RING_RANKS);
    for (int round = 0; round < SEND_ROUNDS; round++) {
        const int distance = random_between(&random, 1, RING_RANKS / 4);
        const int last = ranks[0].count;
        for (int rank = 0; rank < RING_RANKS; rank++) {
            struct written_node compute = random_compute(&random);
            compute.after[0] = last;
            compute.after[1] = last > 0 ? last - 1 : 0;
            add_node(&ranks[rank], compute, arena);
        }
        for (int rank = 0; rank < RING_RANKS; rank++) {
            const struct send send = {rank, (rank + distance) % RING_RANKS, round,
                                      random_between(&random, LEAST_MESSAGE_BYTES, MOST_MESSAGE_BYTES)};
            add_node(&ranks[send.from], message_node(TRACE_SEND, send, last + 1), arena);
            add_node(&ranks[send.to], message_node(TRACE_RECEIVE, send, last + 1), arena);
        }
    }
    bool written = true;
    for (int rank = 0; written && rank < RING_RANKS; rank++)
        written = write_rank("sends", rank, ranks[rank], arena);
    return written;
}

static bool write_training(const char *prefix, int layers, struct arena *arena)
{
    const struct training_trace training = {RING_RANKS, layers, .forward_us = 100, .backward_us = 200,
                                            .gradient_bytes = COLLECTIVE_BYTES};
    return chakra_write_training(prefix, training, arena);
}

bool write_traces(struct arena *arena, struct error *error)
{
    return (write_training("long", LONG_TRACE_LAYERS, arena) &&
            write_training("short", SHORT_TRACE_LAYERS, arena) && write_all_to_alls(arena) &&
            write_sends(arena)) ||
           FAIL(error, ERROR_SYSTEM, "cannot write the traces");
}
