/* Flows in closed form, against hand-worked times and the plain replay. */
#include "mapping/lower/lower.h"
#include "tests/mapping/problem.h"
#include "tests/sim/engine/bench.h"

enum { ACCELERATORS = 5, CASES = 40 };

static struct timeline assert_exact(const struct task_graph *graph, const struct platform *platform)
{
    return bench_assert_exact(graph, graph, platform, (struct replay_options){.keep_runs = true});
}

/* 6 steps of 10 us and 1 ms, on 4 edges. */
TEST(a_ring_on_its_own_links_needs_no_simgrid)
{
    struct task_graph *graph = bench_graph();
    bench_collective(graph, COLLECTIVE_ALL_REDUCE, "ring", 0, 4, 4000000);
    const struct timeline timeline = assert_exact(graph, bench_star(4, "1GB/s", "5us"));
    ASSERT_NEAR(timeline.latency_s, 6.06e-3);
    ck_assert_int_eq(timeline.shortcuts.lone_flows, 6); /* one edge stands for all */
    ck_assert(!timeline.shortcuts.needed_simgrid);
}

TEST(plain_takes_no_shortcut)
{
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, 1000);
    const struct timeline timeline =
        bench_assert_exact(graph, graph, bench_pair(), (struct replay_options){.is_plain = true});
    ck_assert_int_eq(timeline.shortcuts.lone_flows, 0);
    ck_assert(timeline.shortcuts.needed_simgrid);
}

TEST(a_flow_that_begins_as_another_ends_does_not_meet_it)
{
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, 1000000);
    const int pause = bench_compute(graph, 0, 1e-3);
    task_graph_depend(graph, pause, bench_transfer(graph, 0, 1, 1000000), 0);
    ck_assert(!assert_exact(graph, bench_pair()).shortcuts.needed_simgrid);
}

/* At 1 B/s the first has 9.75 B left when the second begins. They share until 0.25 + 2 x 9.75 s, and the
 * second has its last 0.25 B alone. The third has the link to itself again. */
TEST(a_flow_that_is_met_keeps_its_fraction_of_a_byte)
{
    struct task_graph *graph = bench_graph();
    const int first = bench_transfer(graph, 0, 1, 10);
    const int pause = bench_compute(graph, 0, 0.25);
    const int second = bench_transfer(graph, 0, 1, 10);
    task_graph_depend(graph, pause, second, 0);
    task_graph_depend(graph, second, bench_transfer(graph, 0, 1, 10), 0);
    const struct timeline timeline = assert_exact(graph, bench_star(2, "1B/s", "0s"));
    ASSERT_NEAR(bench_run(&timeline, first, 0)->end_s, 19.75);
    ASSERT_NEAR(timeline.latency_s, 30.0);
    ck_assert_int_eq(timeline.shortcuts.lone_flows, 1);
}

/* Two flows of 2^60 B on one link of 1 GB/s. */
TEST(the_largest_flows_can_meet)
{
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, MOST_TASK_BYTES);
    bench_transfer(graph, 0, 1, MOST_TASK_BYTES);
    ASSERT_NEAR(assert_exact(graph, bench_pair()).latency_s, 0x1p61 / 1e9);
}

/* Round sizes make ties, and odd ones leave fractions of a byte. */
static void add_random_task(struct task_graph *graph, struct random *random, bool is_round)
{
    static const char *const algorithms[] = {"ring", "direct", "tree"};
    const int kind = random_below(random, 8);
    const int from = random_below(random, ACCELERATORS);
    const int size = is_round ? 100000 * random_below(random, 5) : random_below(random, 400000);
    if (kind < 4) {
        bench_compute(graph, from, size * (is_round ? 2e-9 : 2.0137e-9));
    } else if (kind < 7) {
        const int task = bench_transfer(graph, from, random_below(random, ACCELERATORS), size);
        const int locks[] = {lock_of(from, LOCK_PORT), NONE};
        graph->tasks.items[task].locks = kind == 6 ? COPY_ARRAY(test_arena(), int, locks, 2) : NULL;
    } else {
        bench_collective(graph, COLLECTIVE_ALL_REDUCE, algorithms[random_below(random, 3)], from % 3, 3,
                         size);
    }
}

static struct task_graph *random_graph(struct random *random, bool is_round)
{
    struct task_graph *graph = bench_graph();
    for (int task = 0, count = random_between(random, 5, 50); task < count; task++) {
        add_random_task(graph, random, is_round);
        for (int waits = task < 2 ? 0 : random_between(random, 1, 2); waits > 0; waits--)
            task_graph_depend(graph, task - 1 - random_below(random, task < 6 ? task : 6), task, 0);
    }
    return graph;
}

TEST_LOOP(random_graphs_equal_the_plain_replay, 3)
{
    int mixed = 0;
    int without_simgrid = 0;
    for (int seed = _i * CASES; seed < (_i + 1) * CASES; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct platform *platform = bench_random_platform(&random, ACCELERATORS);
        const struct task_graph *graph = random_graph(&random, seed % 2);
        struct slowdown slowdown = {5e-4, NONE, 0, 0.5};
        const struct replay_options options = {
            random_chance(&random, 0.5) ? DETAIL_STEPS : DETAIL_FOLDED, .keep_runs = true, .keep_flows = true,
            .slowdowns = {&slowdown, _i == 1}, .ends_with_last_task = _i == 2 && seed % 2 == 0};
        const struct shortcuts used = bench_assert_exact(graph, graph, platform, options).shortcuts;
        mixed += used.needed_simgrid && used.lone_flows > 0;
        without_simgrid += !used.needed_simgrid;
    }
    ck_assert_int_ge(mixed, CASES / 2);
    ck_assert_int_gt(without_simgrid, 0);
}

TEST(random_mappings_equal_the_plain_replay)
{
    int with_lone_flows = 0;
    for (int seed = 0; seed < CASES; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct workload *workload = random_workload(&random);
        struct mapping *mapping = random_mapping(&random, workload, random_platform(&random));
        randomise_run_settings(&random, mapping);
        const struct task_graph *graph = lowered_of(mapping, TASKS_UNNAMED)->graph;
        with_lone_flows += assert_exact(graph, mapping->platform).shortcuts.lone_flows > 0;
    }
    ck_assert_int_ge(with_lone_flows, CASES / 2);
}

/* The two accelerators would be symmetric but for one priority. Each has a task of 2 ms and one of 1 ms, and
 * the short one is followed by a delay of 5 ms. Where it goes first, that ends at 6 ms, and on the other
 * at 8. */
TEST(a_priority_holds_with_and_without_shortcuts)
{
    struct task_graph *graph = bench_graph();
    int delays[2];
    for (int a = 0; a < 2; a++) {
        bench_compute(graph, a, 2e-3);
        const int quick = bench_compute(graph, a, 1e-3);
        graph->tasks.items[quick].compute.priority = a == 0;
        delays[a] = task_graph_add_task(graph, &(struct task){TASK_DELAY, .delay_s = 5e-3});
        task_graph_depend(graph, quick, delays[a], 0);
    }
    const struct timeline timeline =
        bench_assert_exact(graph, graph, bench_pair(), (struct replay_options){.keep_runs = true});
    ASSERT_NEAR(bench_run(&timeline, delays[0], 0)->end_s, 6e-3);
    ASSERT_NEAR(bench_run(&timeline, delays[1], 0)->end_s, 8e-3);
}
