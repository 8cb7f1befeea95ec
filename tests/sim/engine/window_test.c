/* A link's window limits each flow to so many bytes in a round trip of its route. */
#include "sim/platform/routing/load.h"
#include "tests/sim/engine/bench.h"
#include "tests/sim/platform/sample.h"

/* A line of 1 GB/s and 10 us a link. One hop allows 16 kB in 20 us, or 800 MB/s; two allow 400 MB/s. */
static const char line[] =
    UNIT_DESIGN ACCELERATORS("a[0-3]") "links = ({ ends = ['a[0-2]', 'a[1-3]']; bandwidth = '1GB/s'; latency "
                                       "= '10us'; window = '16kB'; });";

TEST(a_window_makes_the_rate_fall_with_distance)
{
    const struct platform *platform = sample_platform(line, NULL);
    for (int hops = 1; hops <= 3; hops++) {
        const double time_s = hops * (10e-6 + 1e6 / 800e6);
        struct task_graph *graph = bench_graph();
        bench_transfer(graph, 0, hops, 1000000);
        ASSERT_NEAR(bench_assert_exact(graph, graph, platform, (struct replay_options){0}).latency_s, time_s);
        struct load *load = load_create(platform, test_arena());
        load_add(load, 0, hops, 1000000);
        ASSERT_NEAR(load_drain_s(load), time_s);
        ASSERT_NEAR(load_drain_s(load), 0.0);
    }
}

TEST(a_window_binds_only_where_it_is_smaller_than_what_the_link_holds)
{
    ASSERT_NEAR(platform_route(sample_platform(line, "link.window=1MB"), 0, 3)->bytes_per_s, 1e9);
    ASSERT_NEAR(platform_route(sample_platform(line, "link.latency=0s"), 0, 3)->bytes_per_s, 1e9);
    ASSERT_CONTAINS(sample_refusal(line, "link.window=0"), "a window of 0 bytes lets nothing through");
}

/* Two flows over two hops get 400 MB/s each. Three would need 1.2 GB/s, and so share the link's 1 GB/s. */
TEST_LOOP(each_flow_of_a_route_has_a_window_of_its_own, 2)
{
    struct task_graph *graph = bench_graph();
    for (int flow = 0; flow < 2 + _i; flow++)
        bench_transfer(graph, 0, 2, 1000000);
    const struct timeline timeline =
        bench_assert_exact(graph, graph, sample_platform(line, NULL), (struct replay_options){0});
    ASSERT_NEAR(timeline.latency_s, 20e-6 + (_i ? 3e-3 : 2.5e-3));
}

/* The far flow is held to 400 MB/s, which leaves 600 MB/s for the near one from 20 us on. Before that, the
 * near one has moved 8 kB. */
TEST(what_a_window_leaves_unused_goes_to_the_other_flows)
{
    struct task_graph *graph = bench_graph();
    const int far = bench_transfer(graph, 0, 2, 1000000);
    const int near = bench_transfer(graph, 0, 1, 608000);
    const struct timeline timeline = bench_assert_exact(graph, graph, sample_platform(line, NULL),
                                                        (struct replay_options){.keep_runs = true});
    ASSERT_NEAR(bench_run(&timeline, near, 0)->end_s, 20e-6 + 1e-3);
    ASSERT_NEAR(bench_run(&timeline, far, 0)->end_s, 20e-6 + 2.5e-3);
}

/* At half its speed the first link is narrower than the window allows; at twice its speed the window binds.
 */
TEST_LOOP(a_window_holds_when_a_link_changes_speed, 2)
{
    struct slowdown change = {.link = 0, .accelerator = NONE, .factor = _i ? 2 : 0.5};
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, 1000000);
    const struct replay_options options = {.slowdowns = {.items = &change, .count = 1}};
    ASSERT_NEAR(bench_assert_exact(graph, graph, sample_platform(line, NULL), options).latency_s,
                10e-6 + (_i ? 1.25e-3 : 2e-3));
}

/* Two rings carry the same traffic, and differ in their windows. */
static struct timeline replay_two_rings(int seed)
{
    struct random random = random_seeded((uint64_t)seed);
    const int first_window = 1 + random_below(&random, 2);
    const int second_window = 3 << random_below(&random, 3);
    const struct platform *platform =
        bench_platform(16, arena_printf(test_arena(),
                                        "fabrics = ({ kind = \"ring\"; over = \"a[0-7]\"; bandwidth = "
                                        "\"1GB/s\"; latency = \"2us\"; window = \"%dkB\"; },"
                                        "{ kind = \"ring\"; over = \"a[8-15]\"; bandwidth = \"1GB/s\"; "
                                        "latency = \"2us\"; window = \"%dkB\"; });"
                                        "links = ({ ends = [\"a0\", \"a8\"]; bandwidth = \"1GB/s\"; });",
                                        first_window, second_window));
    struct task_graph *graph = bench_graph();
    for (int round = 0; round < 3; round++) {
        const int distance = random_between(&random, 1, 3);
        const int64_t bytes = INT64_C(100000) * random_between(&random, 1, 5);
        for (int from = 0; from < 16; from++)
            bench_transfer(graph, from, from / 8 * 8 + (from + distance) % 8, bytes);
    }
    for (int first = 0; first < 16; first += 8)
        bench_collective(graph, COLLECTIVE_ALL_TO_ALL, "direct", first, 8, 800000);
    return bench_assert_exact(graph, graph, platform, (struct replay_options){.keep_runs = true});
}

TEST(shortcuts_are_exact_with_windows)
{
    int symmetric_count = 0;
    for (int seed = 0; seed < 12; seed++)
        symmetric_count += replay_two_rings(seed).shortcuts.used_symmetry;
    ck_assert_int_gt(symmetric_count, 0);
}
