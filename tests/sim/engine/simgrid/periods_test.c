/* Busy periods that repeat, against hand-worked times and the plain replay. */
#include "tests/sim/engine/bench.h"

enum { ROUNDS = 5, ACCELERATORS = 5, CASES = 20 };

static struct timeline assert_exact(const struct task_graph *graph, const struct platform *platform)
{
    return bench_assert_exact(graph, graph, platform, (struct replay_options){.keep_runs = true});
}

/* In each round, 1 MB and 2 MB share 1 GB/s after 10 us. They end after 2 and 3 ms. */
static struct task_graph *rounds_of_two(void)
{
    struct task_graph *graph = bench_graph();
    graph->blocks.items[0].repeats = ROUNDS;
    bench_transfer(graph, 0, 1, 1000000);
    const int longer = bench_transfer(graph, 0, 1, 2000000);
    task_graph_depend(graph, longer, 0, 1);
    task_graph_depend(graph, longer, longer, 1);
    return graph;
}

TEST(only_the_first_of_equal_periods_is_solved)
{
    const struct timeline timeline = assert_exact(rounds_of_two(), bench_pair());
    ASSERT_NEAR(timeline.latency_s, ROUNDS * 3.01e-3);
    ck_assert_int_eq(timeline.shortcuts.repeated_flows, (int64_t)2 * (ROUNDS - 1));
}

TEST(a_flow_that_intrudes_on_a_repeat_meets_the_bytes_that_are_left)
{
    /* It begins 2.5 ms into the second period, when the longer flow has 0.5 MB left. Its own 0.25 MB take 0.5
     * ms, and make the round 0.25 ms longer. */
    struct task_graph *graph = rounds_of_two();
    const int once = task_graph_add_block(graph, NULL, 1);
    const int delay =
        task_graph_add_task(graph, &(struct task){TASK_DELAY, once, .delay_s = 3.01e-3 + 2.5e-3});
    const int intruder =
        task_graph_add_task(graph, &(struct task){TASK_TRANSFER, once, .transfer = {0, 1, 250000}});
    task_graph_depend(graph, delay, intruder, 0);
    const struct timeline timeline = assert_exact(graph, bench_pair());
    ASSERT_NEAR(bench_run(&timeline, intruder, 0)->end_s, 3.01e-3 + 2.51e-3 + 0.5e-3);
    ASSERT_NEAR(timeline.latency_s, ROUNDS * 3.01e-3 + 0.25e-3);
    ck_assert_int_gt(timeline.shortcuts.repeated_flows, 0);
}

/* Rounds of a collective and a few transfers. Strays start at random times. */
static struct task_graph *random_rounds(struct random *random, bool is_round)
{
    struct task_graph *graph = bench_graph();
    graph->blocks.items[0].repeats = 2 * ROUNDS;
    const int grain = is_round ? 100000 : 99991;
    bench_collective(graph, COLLECTIVE_ALL_REDUCE, random_chance(random, 0.5) ? "direct" : "ring", 0,
                     ACCELERATORS, (int64_t)grain * random_between(random, 1, 9));
    for (int i = 0; i < 4; i++) {
        const int work = bench_compute(graph, i, 1e-9 * grain * random_between(random, 1, 3));
        task_graph_depend(graph, work,
                          bench_transfer(graph, i, random_below(random, ACCELERATORS),
                                         (int64_t)grain * random_between(random, 1, 5)),
                          0);
    }
    const int end =
        task_graph_add_task(graph, &(struct task){TASK_DELAY, .delay_s = 1e-4 * random_below(random, 2)});
    for (int task = 0; task < end; task++) {
        task_graph_depend(graph, task, end, 0);
        task_graph_depend(graph, end, task, 1);
    }
    const int once = task_graph_add_block(graph, NULL, 1);
    for (int i = 0; i < 4; i++) {
        const int delay = task_graph_add_task(
            graph, &(struct task){TASK_DELAY, once, .delay_s = 1e-9 * grain * random_below(random, 150)});
        const struct task stray = {TASK_TRANSFER, once,
                                   .transfer = {i, random_below(random, ACCELERATORS), grain}};
        task_graph_depend(graph, delay, task_graph_add_task(graph, &stray), 0);
    }
    return graph;
}

TEST_LOOP(rounds_with_strays_equal_the_plain_replay, 2)
{
    int repeating = 0;
    for (int seed = 0; seed < CASES; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct platform *platform = bench_random_platform(&random, ACCELERATORS);
        repeating += assert_exact(random_rounds(&random, _i), platform).shortcuts.repeated_flows > 0;
    }
    ck_assert_int_ge(repeating, CASES / 2);
}
