/* A transfer with several receivers is one flow over all the links that lead to them. */
#include "sim/tasks/json.h"
#include "tests/sim/engine/bench.h"

#define LINE "links = ({ ends = [\"a[0-2]\", \"a[1-3]\"]; bandwidth = \"1GB/s\"; latency = \"10us\"; });"

static const char to_both_sides[] =
    "{'tasks': [{'name': 'all', 'from': 'a1', 'to': ['a0', 'a2', 'a3'], 'bytes': '1MB'}]}";

TEST(a_multicast_crosses_each_link_once_and_ends_with_its_farthest_receiver)
{
    const struct platform *platform = bench_platform(4, "multicast = true;" LINE);
    const struct task_graph *graph = bench_read(platform, to_both_sides);
    const struct timeline timeline = bench_assert_exact(graph, graph, platform, (struct replay_options){0});
    ASSERT_NEAR(timeline.latency_s, 20e-6 + 1e-3);
    ck_assert_int_eq(timeline.traffic_bytes, 1000000);
    int64_t carried_bytes = 0;
    for (int channel = 0; channel < platform_channel_count(platform); channel++)
        carried_bytes += timeline.channels[channel].bytes;
    ck_assert_int_eq(carried_bytes, 3000000);
    for (int a = 0; a < 4; a++)
        ASSERT_NEAR(timeline.accelerators[a].waiting_s, a == 1 ? 0 : timeline.latency_s);
}

/* The other flow has the last link to itself for 10 us, and then half of it until the multicast has ended. */
TEST(one_busy_branch_slows_the_whole_multicast)
{
    const struct platform *platform = bench_platform(4, "multicast = true;" LINE);
    struct task_graph *graph = bench_read(platform, to_both_sides);
    const int other = bench_transfer(graph, 2, 3, 5000000);
    const struct timeline timeline =
        bench_assert_exact(graph, graph, platform, (struct replay_options){.keep_runs = true});
    ASSERT_NEAR(bench_run(&timeline, 0, 0)->end_s, 20e-6 + 2e-3);
    ASSERT_NEAR(bench_run(&timeline, other, 0)->end_s, 10e-6 + 6e-3);
}

/* Each member of a ring sends to the next few. */
TEST(symmetry_is_exact_with_multicasts)
{
    const struct platform *platform =
        bench_platform(32, "multicast = true; fabrics = ({ kind = \"ring\"; over = \"a[0-31]\"; bandwidth = "
                           "\"1GB/s\"; latency = \"1us\"; });");
    struct task_graph *graph = bench_graph();
    for (int reach = 2; reach <= 5; reach++) {
        for (int from = 0; from < 32; from++) {
            const int task = bench_transfer(graph, from, (from + 1) % 32, INT64_C(100000) * reach);
            for (int step = 2; step <= reach; step++)
                transfer_add_receiver(&graph->tasks.items[task], (from + step) % 32, test_arena());
        }
    }
    ck_assert(bench_assert_exact(graph, graph, platform, (struct replay_options){0}).shortcuts.used_symmetry);
}

TEST(receivers_and_energies_are_written_and_read_back)
{
    const struct platform *platform = bench_platform(4, "multicast = true;" LINE);
    struct task_graph *graph = bench_read(platform, to_both_sides);
    task_graph_add_task(graph, &(struct task){TASK_COMPUTE, .compute = {0, 1e-3, 0.25}});
    const char *path = test_path("written.json");
    struct error error = {0};
    ASSERT_OK(task_graph_write(graph, platform, path, &error), error);
    const struct task_graph *again = task_graph_read(path, platform, test_arena(), &error);
    ASSERT_OK(again, error);
    ck_assert(int_lists_equal(again->tasks.items[0].transfer.receivers, (int_list){(int[]){0, 2, 3}, 3}));
    ASSERT_NEAR(again->tasks.items[1].compute.energy_j, 0.25);
}

TEST(several_receivers_need_a_platform_with_multicast_and_must_differ)
{
    struct error error = {0};
    ck_assert(!task_graph_read(bench_file(to_both_sides), bench_platform(4, LINE), test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "the platform has no multicast");
    ck_assert(!task_graph_read(
        bench_file("{'tasks': [{'name': 't', 'from': 'a1', 'to': ['a0', 'a0'], 'bytes': 1}]}"),
        bench_platform(4, "multicast = true;" LINE), test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "\"a0\" stands twice in \"to\"");
}
