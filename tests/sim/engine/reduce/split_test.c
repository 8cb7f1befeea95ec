/* Replays in two parts, against hand-worked times and the plain replay. */
#include "tests/sim/engine/reduce/replicas.h"

enum { MANY_REPEATS = 40, CASES = 6 };

static void add_late(struct task_graph *graph, int awaited, struct task task)
{
    task.block = 1;
    task_graph_depend(graph, awaited, task_graph_add_task(graph, &task), LAG_ALL);
}

TEST(a_late_flow_slows_only_the_last_instances_of_one_replica)
{
    /* Each of 4 works 1 ms and then sends 0.5 MB to a partner, 40 times. The first also sends 1 MB after its
     * last work. That shares 1 GB/s with its last 0.5 MB for 1 ms, and ends 0.5 ms later. */
    struct task_graph *graph = bench_graph();
    graph->blocks.items[0].repeats = MANY_REPEATS;
    task_graph_add_block(graph, NULL, 1);
    for (int i = 0; i < 4; i++) {
        const int work = bench_compute(graph, i, 1e-3);
        task_graph_depend(graph, work, bench_transfer(graph, i, i ^ 1, 500000), 0);
    }
    add_late(graph, 0, (struct task){TASK_TRANSFER, .transfer = {0, 1, 1000000}});
    const struct timeline timeline =
        bench_assert_exact(graph, graph, bench_star(4, "1GB/s", "0s"), (struct replay_options){0});
    ck_assert(timeline.shortcuts.was_split);
    ASSERT_NEAR(timeline.latency_s, 41.5e-3);
    ASSERT_NEAR(timeline.accelerators[1].waiting_s, 1.5e-3);
    ASSERT_NEAR(timeline.accelerators[3].waiting_s, 0.5e-3);
}

/* Each replica gets late work of its own, which waits for one of the tasks of the last step. */
static void add_differences(struct task_graph *graph, struct random *random)
{
    const int count = graph->tasks.count;
    task_graph_add_block(graph, NULL, 1);
    for (int task = 0; task < count; task++)
        task_graph_depend(graph, task, task, 1);
    for (int i = 0; i < REPLICAS * WIDTH; i++) {
        const struct task send = {TASK_TRANSFER, .transfer = {i, random_below(random, REPLICAS * WIDTH),
                                                              random_between(random, 1, 3000000)}};
        const struct task work = {TASK_COMPUTE, .compute = {i, 1e-3 * random_between(random, 1, 5)}};
        add_late(graph, count - 1, i % 2 ? send : work);
    }
}

TEST_LOOP(replicas_that_differ_late_equal_the_plain_replay, 4)
{
    int split_count = 0;
    for (int seed = _i * CASES; seed < (_i + 1) * CASES; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        struct task_graph *graph = replicated_graph(seed, seed / 2 % 2, true, MANY_REPEATS);
        add_differences(graph, &random);
        const struct replay_options options = {DETAIL_FOLDED, .without_contention = _i == 0};
        split_count += bench_assert_exact(graph, graph, two_levels(REPLICAS * WIDTH, WIDTH), options)
                           .shortcuts.was_split;
    }
    ck_assert_int_gt(split_count, 0);
}
