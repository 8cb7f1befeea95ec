/* Checks that folded collectives stay close to the replay by steps when traffic contends. */
#include "tests/sim/engine/contention.h"

#include <math.h>

#include "tests/sim/engine/bench.h"

/* The first cases of `make bench-folding`, three on each fabric. */
TEST(folding_keeps_the_total_within_two_percent_on_average_under_contention)
{
    enum { CASES = 18 };
    double error_sum = 0;
    double contention_sum = 0;
    for (int seed = 0; seed < CASES; seed++) {
        struct folding_errors errors;
        struct error error = {0};
        ASSERT_OK(contention_compare(seed, &errors, test_arena(), &error), error);
        error_sum += fabs(errors.total);
        contention_sum += errors.contention;
    }
    ck_assert_double_lt(error_sum / CASES, 0.02);
    /* Or a replay that ignored contention would pass too. */
    ck_assert_double_gt(contention_sum / CASES, 0.2);
}

/* Two pieces of 1 MB go from a0 through a1 to a2, at 1 GB/s. The first edge shares a0's link with a long
 * transfer, so the pieces reach a1 at 2 and 4 ms, and the second needs 1 ms more. */
TEST(a_folded_edge_does_not_end_before_the_edge_that_feeds_it)
{
    const struct platform *platform = bench_star(4, "1GB/s", "0s");
    struct task_graph *graph = bench_graph();
    const int broadcast = bench_collective(graph, COLLECTIVE_BROADCAST, "ring", 0, 3, 2000000);
    bench_transfer(graph, 0, 3, 10000000);
    for (enum detail detail = DETAIL_STEPS; detail <= DETAIL_FOLDED; detail++) {
        const struct timeline timeline = bench_replay(graph, platform, detail, false);
        ck_assert_double_eq_tol(bench_run(&timeline, broadcast, 0)->end_s, 5e-3, 1e-9);
    }
}

/* Two transfers of 1 MB at 1 GB/s take 1 ms each alone. From one sender they take 2 ms. */
TEST(a_replay_can_also_give_the_latency_without_contention)
{
    const struct platform *platform = bench_star(4, "1GB/s", "0s");
    for (int way = 0; way < 4; way++) {
        const int second_sender = way % 2;
        struct task_graph *graph = bench_graph();
        bench_transfer(graph, 0, 2, 1000000);
        bench_transfer(graph, second_sender, 3, 1000000);
        const struct replay_options options = {.is_plain = way >= 2, .also_alone = true};
        struct timeline timeline;
        struct error error = {0};
        ASSERT_OK(replay(graph, platform, &options, &timeline, test_arena(), &error), error);
        ck_assert_double_eq_tol(timeline.latency_s, second_sender == 0 ? 2e-3 : 1e-3, 1e-9);
        ck_assert_double_eq_tol(timeline.alone_s, 1e-3, 1e-9);
    }
}
