/* More flows at once than go to SimGrid directly, so that most go through mailboxes. */
#include "tests/sim/engine/bench.h"

TEST_LOOP(hundreds_of_unequal_flows_share_a_link_evenly, 2)
{
    /* Flow k of 300 has k kB, and all end on a0's link of 1 GB/s, from one source or from twelve. When it
     * ends, flows 1 to k are through and the others have had k kB each. */
    enum { FLOWS = 300 };
    struct task_graph *graph = bench_graph();
    for (int k = FLOWS; k >= 1; k--)
        bench_transfer(graph, _i ? 1 + k % 12 : 1, 0, k * INT64_C(1000));
    const struct timeline timeline = bench_replay(graph, bench_star(13, "1GB/s", "5us"), DETAIL_STEPS, false);
    for (int k = 1; k <= FLOWS; k++)
        ASSERT_NEAR(bench_run(&timeline, FLOWS - k, 0)->end_s,
                    10e-6 + k * ((k + 1) / 2.0 + FLOWS - k) * 1e-6);
}

TEST(flows_that_end_together_are_one_instant_whichever_way_they_went)
{
    /* 200 flows of 1 kB end at 210 us, and each frees a task of 1 ms on a0. Those go in graph order, which is
     * the reverse of the flows'. */
    enum { FLOWS = 200 };
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < FLOWS; i++)
        bench_compute(graph, 0, 1e-3);
    for (int i = 0; i < FLOWS; i++)
        task_graph_depend(graph, bench_transfer(graph, 1 + i % 4, 0, 1000), FLOWS - 1 - i, 0);
    const struct timeline timeline = bench_replay(graph, bench_star(5, "1GB/s", "5us"), DETAIL_STEPS, false);
    for (int i = 0; i < FLOWS; i++)
        ASSERT_NEAR(bench_run(&timeline, i, 0)->start_s, 210e-6 + i * 1e-3);
}

TEST(mailboxes_serve_round_after_round)
{
    /* Three times, each of 20 members sends 19 pieces of 1 kB up its link. */
    struct task_graph *graph = bench_graph();
    bench_collective(graph, COLLECTIVE_ALL_TO_ALL, "direct", 0, 20, 20000);
    task_graph_depend(graph, 0, 0, 1);
    graph->blocks.items[0].repeats = 3;
    ASSERT_NEAR(bench_replay(graph, bench_star(20, "1GB/s", "5us"), DETAIL_STEPS, false).latency_s,
                3 * 29e-6);
}
