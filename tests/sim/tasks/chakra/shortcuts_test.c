/* Random traces in ASTRA-sim's mode, whose tasks lock ports and CPUs, against the plain replay. */
#include "sim/tasks/chakra/trace.h"
#include "tests/sim/engine/bench.h"
#include "tests/support/chakra_writer.h"

enum { RANKS = 8, STEPS = 16, CASES = 12 };

static struct written_node message_node(int id, enum trace_node_type type, int from, int to, int bytes)
{
    return (struct written_node){
        id, type, .attributes = {{"comm_src", from % RANKS}, {"comm_dst", to % RANKS}, {"comm_size", bytes}}};
}

/* All ranks draw the same numbers. A step is two nodes. By the seed, a trace has collectives, messages or
 * both, and its first rank may compute for longer. */
static void write_rank(const char *prefix, int rank, int seed)
{
    struct random random = random_seeded((uint64_t)seed);
    struct written_node nodes[2 * STEPS + 1] = {0};
    for (int id = 1; id < 2 * STEPS; id += 2) {
        const int kind = random_below(&random, 4);
        const int bytes = 80000 * random_between(&random, 1, 3);
        const int distance = random_between(&random, 1, RANKS - 1);
        struct written_node *pair = &nodes[id - 1];
        pair[0] = (struct written_node){id, TRACE_COMPUTE,
                                        50 * random_between(&random, 1, 3) + (rank < seed % 2 ? 30 : 0),
                                        .attributes = {{"is_cpu_op", kind == 0}}};
        pair[1] = (struct written_node){
            id + 1, TRACE_COLLECTIVE, .after = {id},
            .attributes = {{"comm_type", kind == 1 ? WRITTEN_ALL_TO_ALL : WRITTEN_ALL_REDUCE},
                           {"comm_size", bytes}}};
        if (seed % 3 == 0 || (seed % 3 == 1 && kind == 3)) {
            pair[0] = message_node(id, TRACE_SEND, rank, rank + distance, bytes);
            pair[1] = message_node(id + 1, TRACE_RECEIVE, rank + RANKS - distance, rank, 0);
        }
        pair[0].after[0] = random_below(&random, id);
    }
    ck_assert(chakra_write(prefix, rank, chakra_encode(nodes, test_arena()), false, test_arena()));
}

TEST_LOOP(random_traces_equal_the_plain_replay, 2)
{
    const struct platform *platform =
        _i == 0 ? bench_star(RANKS, "1GB/s", "1us")
                : bench_platform(RANKS, "fabrics = ({ kind = \"ring\"; over = \"a[0-7]\"; bandwidth = "
                                        "\"1GB/s\"; latency = \"1us\"; });");
    const struct trace_options options = {
        test_file("system.json", "{\"endpoint-delay\": 10, \"all-to-all-implementation\": [\"direct\"]}")};
    int symmetric = 0;
    int repeating = 0;
    for (int seed = 0; seed < CASES; seed++) {
        for (int rank = 0; rank < RANKS; rank++)
            write_rank(test_path("t"), rank, seed);
        struct error error = {0};
        const struct trace *trace = trace_read(test_path("t"), &options, platform, test_arena(), &error);
        ASSERT_OK(trace, error);
        const struct shortcuts used = bench_assert_exact(trace->graph, trace->graph, platform,
                                                         (struct replay_options){.keep_runs = true})
                                          .shortcuts;
        symmetric += used.used_symmetry;
        repeating += used.repeated_flows > 0;
    }
    ck_assert_int_ge(_i == 0 ? symmetric : repeating, CASES / 4);
}
