/* Collectives against their closed forms. */
#include "sim/tasks/collectives/script.h"
#include "tests/sim/engine/bench.h"

static const int member_counts[] = {1, 2, 3, 5, 6, 7, 12};

static const struct variant {
    enum collective_kind kind;
    const char *algorithm;
} variants[] = {
    {COLLECTIVE_ALL_REDUCE, "ring"},   {COLLECTIVE_REDUCE_SCATTER, "ring"},
    {COLLECTIVE_ALL_GATHER, "ring"},   {COLLECTIVE_BROADCAST, "ring"},
    {COLLECTIVE_ALL_REDUCE, "direct"}, {COLLECTIVE_REDUCE_SCATTER, "direct"},
    {COLLECTIVE_ALL_GATHER, "direct"}, {COLLECTIVE_BROADCAST, "direct"},
    {COLLECTIVE_ALL_TO_ALL, "direct"},
};

static struct task_graph *graph_of_one(struct variant variant, int members, int64_t bytes)
{
    struct task_graph *graph = bench_graph();
    bench_collective(graph, variant.kind, variant.algorithm, 0, members, bytes);
    return graph;
}

/* On a star with routes of 10 us and 1 GB/s. */
static double closed_form_s(struct variant variant, int n, double bytes)
{
    const double whole_s = bytes / 1e9;
    const bool is_ring = strcmp(variant.algorithm, "ring") == 0;
    const int phases = variant.kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    if (n == 1)
        return 0;
    if (variant.kind == COLLECTIVE_BROADCAST)
        return is_ring ? (2 * n - 3) * (10e-6 + whole_s / (n - 1)) : 10e-6 + (n - 1) * whole_s;
    return phases * ((is_ring ? n - 1 : 1) * 10e-6 + (n - 1) * whole_s / n);
}

TEST_LOOP(steps_folding_and_estimate_equal_the_closed_form, LENGTH(variants))
{
    const int64_t bytes = 4620000; /* a multiple of every n and n - 1 */
    const struct platform *platform = bench_star(12, "1GB/s", "5us");
    for (int i = 0; i < LENGTH(member_counts); i++) {
        const struct task_graph *graph = graph_of_one(variants[_i], member_counts[i], bytes);
        const double wanted_s = closed_form_s(variants[_i], member_counts[i], (double)bytes);
        ASSERT_NEAR(bench_replay(graph, platform, DETAIL_STEPS, false).latency_s, wanted_s);
        ASSERT_NEAR(bench_replay(graph, platform, DETAIL_FOLDED, false).latency_s, wanted_s);
        ASSERT_NEAR(collective_estimate_s(&graph->tasks.items[0].collective, platform, test_arena()),
                    wanted_s);
    }
}

static void check_bytes(struct variant variant, const struct platform *platform, int members, int64_t bytes)
{
    /* The buffer goes n - 1 times a phase, and each byte crosses two channels of the star. */
    const int64_t wanted = bytes * (members - 1) * (variant.kind == COLLECTIVE_ALL_REDUCE ? 2 : 1);
    for (enum detail detail = DETAIL_STEPS; detail <= DETAIL_FOLDED; detail++) {
        const struct timeline timeline =
            bench_replay(graph_of_one(variant, members, bytes), platform, detail, members != 7);
        int64_t carried = 0;
        for (int channel = 0; channel < platform_channel_count(platform); channel++)
            carried += timeline.channels[channel].bytes;
        ck_assert_int_eq(timeline.traffic_bytes, wanted);
        ck_assert_int_eq(carried, 2 * wanted);
    }
}

TEST_LOOP(bytes_are_conserved, LENGTH(variants))
{
    const struct platform *platform = bench_star(12, "1GB/s", "5us");
    for (int i = 0; i < LENGTH(member_counts); i++) {
        const int64_t sizes[] = {
            0, 1, member_counts[i] - 1, INT64_C(1) << 31, (INT64_C(1) << 32) + 1, INT64_C(1) << 40};
        for (int size = 0; size < LENGTH(sizes); size++)
            check_bytes(variants[_i], platform, member_counts[i], sizes[size]);
    }
}

TEST(stream_walks_the_pieces_either_way)
{
    /* 14 bytes in four pieces are 4, 4, 3, 3. */
    struct stream stream = {0, 1, 6, 14, .pieces = 4, .first_piece = 1};
    ck_assert_int_eq(stream_bytes(&stream, 2), 4 + 3);
    stream.backwards = true;
    ck_assert_int_eq(stream_bytes(&stream, 3), 4 + 4 + 3);
    ck_assert_int_eq(stream_bytes(&stream, 6), 14 + 4 + 4);
}

TEST(ring_step_waits_for_the_last_receive)
{
    /* An all-gather of three 1 MB pieces. a0 to a1 takes 10 ms a piece and the others 1 ms. a1 can pass on
     * a0's piece only at 10 ms, so its link ends at 11 ms; a0 sends two pieces, until 20 ms. */
    const struct platform *platform =
        bench_platform(3, "links = ({ ends = [\"a0\", \"a1\"]; bandwidth = \"100MB/s\"; },"
                          "{ ends = [\"a1\", \"a2\"]; bandwidth = \"1GB/s\"; },"
                          "{ ends = [\"a2\", \"a0\"]; bandwidth = \"1GB/s\"; });");
    struct task_graph *graph = graph_of_one(variants[2], 3, 3000000);
    /* This one has a1's link from 1 ms to 2 ms, between the two steps, so it meets neither. */
    const int other = bench_transfer(graph, 1, 2, 1000000);
    task_graph_depend(graph, bench_compute(graph, 1, 1e-3), other, 0);
    const struct timeline steps = bench_replay(graph, platform, DETAIL_STEPS, false);
    ASSERT_NEAR(steps.latency_s, 20e-3);
    ASSERT_NEAR(bench_run(&steps, other, 0)->end_s, 2e-3);
    /* Folded, a1's second piece follows its first at once, and shares the link with the other transfer. */
    const struct timeline folded = bench_replay(graph, platform, DETAIL_FOLDED, false);
    ASSERT_NEAR(bench_run(&folded, other, 0)->end_s, 3e-3);
}

TEST_LOOP(link_bound_time_scales_with_bandwidth, 3)
{
    const int count = (const int[]){4, 11, 64}[_i];
    const struct task_graph *graph = graph_of_one(variants[0], count, count * INT64_C(1000000));
    const enum detail detail = count > 11 ? DETAIL_FOLDED : DETAIL_STEPS;
    ASSERT_NEAR(bench_replay(graph, bench_star(count, "1GB/s", "0s"), detail, false).latency_s,
                2 * (count - 1) * 1e-3);
    ASSERT_NEAR(bench_replay(graph, bench_star(count, "4GB/s", "0s"), detail, false).latency_s,
                (count - 1) * 0.5e-3);
}

TEST_LOOP(overlapping_groups_finish, 2)
{
    /* Each ring sends 4 MB an edge, and the links of a1 and a2 carry both. */
    struct task_graph *graph = graph_of_one(variants[0], 3, 3000000);
    bench_collective(graph, COLLECTIVE_ALL_REDUCE, "ring", 1, 3, 3000000);
    const enum detail detail = _i ? DETAIL_FOLDED : DETAIL_STEPS;
    ASSERT_NEAR(bench_replay(graph, bench_star(4, "1GB/s", "0s"), detail, false).latency_s, 8e-3);
}

TEST(folding_starts_past_100000_messages)
{
    /* An all-gather on 5 has 20 messages. */
    const struct platform *platform = bench_star(5, "1GB/s", "5us");
    struct task_graph *graph = graph_of_one(variants[2], 5, 5000);
    task_graph_depend(graph, 0, 0, 1);
    graph->blocks.items[0].repeats = 5000;
    const struct timeline steps = bench_replay(graph, platform, DETAIL_AUTO, true);
    ck_assert_int_eq(steps.detail, DETAIL_STEPS);
    ASSERT_NEAR(steps.latency_s, 5000 * 4 * 11e-6);
    graph->blocks.items[0].repeats++;
    ck_assert_int_eq(bench_replay(graph, platform, DETAIL_AUTO, true).detail, DETAIL_FOLDED);
}

TEST(script_of_a_ring_grows_with_its_members)
{
    const struct script script =
        collective_script(&graph_of_one(variants[0], 1024, 1 << 20)->tasks.items[0].collective,
                          bench_star(1024, "1GB/s", "0s"), test_arena());
    ck_assert_int_eq(script.streams.count + script.waits.count, 2048);
}
