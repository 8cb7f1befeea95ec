/* Traces under ASTRA-sim's system file. */
#include "tests/sim/tasks/chakra/support.h"

TEST_LOOP(chunks_and_delays_follow_the_closed_form_of_astra_sim, 2)
{
    /* C (k t + (k + 1) e + r) with 5 chunks, k = 6, pieces of 200 kB so t = 210 us, e = 1 us, and
     * r = 3 x 3 x 200 kB at 100 GB/s = 18 us. */
    write_ranks(0, 3, NODES(SUM(1, 0, 4000000, NULL)));
    const char *system = "{\"preferred-dataset-splits\": 5, \"endpoint-delay\": 1000, \"local-mem-bw\": 100}";
    const struct platform *platform = star(4);
    const double wanted_s = 5 * (6 * 210 + 7 + 18) * 1e-6;
    ASSERT_NEAR(latency_on_s(platform, system, _i ? DETAIL_FOLDED : DETAIL_STEPS), wanted_s);
    const struct task *task = read_trace(platform, with_system(system))->graph->tasks.items;
    ASSERT_NEAR(collective_estimate_s(&task->collective, platform, test_arena()), wanted_s);
}
END_TEST

TEST(pieces_that_arrive_together_are_added_in_the_time_of_one)
{
    /* Each rank sends three pieces of 1 MB up its link: 10 us + 3 ms. One addition moves 3 MB at 100 GB/s. */
    write_ranks(0, 3, NODES(CALL(1, 0, WRITTEN_REDUCE_SCATTER, 4000000, NULL)));
    ASSERT_NEAR(latency_s(4, "{\"reduce-scatter-implementation\": [\"direct\"], \"local-mem-bw\": 100}"),
                (3010 + 30) * 1e-6);
}
END_TEST

TEST(with_a_system_file_a_rank_communicates_once_at_a_time_in_order_of_readiness)
{
    /* Empty messages, so each step is 10 us. Node 3 is ready first: 0 to 10. The all-reduce is ready at 1 and
     * runs from 10 to 30. Node 1 is ready at 2 and runs from 30 to 40. Unhindered, the all-reduce ends at
     * 21. */
    write_ranks(0, 0,
                NODES(COMPUTE(1, 1, 0), SUM(2, 1, 0, NULL), RECEIVE(3, 0, 1, 0, 0), RECEIVE(4, 0, 1, 1, 0)));
    write_ranks(1, 1, NODES(SEND(1, 2, 0, 0, 0), COMPUTE(2, 2, 0), SEND(3, 0, 0, 1, 0), SUM(4, 0, 0, NULL)));
    ASSERT_NEAR(latency_s(2, NULL), 21e-6);
    const struct platform *platform = star(2);
    const struct timeline timeline =
        bench_replay(read_trace(platform, with_system("{}"))->graph, platform, DETAIL_STEPS, false);
    ASSERT_NEAR(timeline.latency_s, 40e-6);
    const struct run *sum = bench_run(&timeline, 1, 0);
    ASSERT_NEAR(sum->start_s, 10e-6);
    ck_assert_int_eq(timeline.runs[sum->cause].task, 6);
}
END_TEST

TEST(a_training_step_ends_with_its_queue_of_all_reduces)
{
    /* 3 x 200 us forwards, 400 to the first gradient, and then three all-reduces of 6 x 1,010 in a row. */
    ck_assert(chakra_write_training(test_path("t"), (struct training_trace){4, 3, 200, 400, 4000000},
                                    test_arena()));
    ASSERT_NEAR(latency_s(4, "{}"), (1000 + 3 * 6060) * 1e-6);
}
END_TEST

/* Two rows of four on one switch. */
static const struct platform *grid(void)
{
    return bench_platform(8, "dimensions = [4, 2]; fabrics = ({ kind = \"switch\"; name = \"s\"; over = "
                             "\"a[0-7]\"; bandwidth = \"1GB/s\"; latency = \"5us\"; });");
}

#define RINGS "\"all-reduce-implementation\": [\"ring\", \"ring\"]"

/* Of 8 MB. A step is 10 us and its bytes. */
static const struct {
    const char *system, *involved;
    double time_us;
} phases[] = {
    {"{" RINGS "}", NULL, 6 * 2010 + 2 * 4010},
    {"{" RINGS ", \"collective-optimization\": \"localBWAware\"}", NULL, 3 * 2010 + 2 * 1010 + 3 * 2010},
    {"{\"all-reduce-implementation\": [\"oneRing\"]}", NULL, 14 * 1010},
    {"{" RINGS "}", "10", 6 * 2010},
    {"{" RINGS "}", "01", 2 * 4010},
    {NULL, "01", 2 * 4010},
};

TEST_LOOP(a_collective_goes_through_the_dimensions_that_it_involves, LENGTH(phases))
{
    write_ranks(0, 7,
                NODES({1, TRACE_COLLECTIVE,
                       .attributes = {
                           {"comm_type", WRITTEN_ALL_REDUCE},
                           {"comm_size", 8000000},
                           {phases[_i].involved ? "involved_dim" : NULL, .truths = phases[_i].involved}}}));
    ASSERT_NEAR(latency_on_s(grid(), phases[_i].system, DETAIL_STEPS), phases[_i].time_us * 1e-6);
    ASSERT_NEAR(latency_on_s(grid(), phases[_i].system, DETAIL_FOLDED), phases[_i].time_us * 1e-6);
    if (phases[_i].involved)
        assert_refused(8, with_system(NULL), "dimensions = [8, 4];");
}

TEST(an_all_to_all_on_a_ring_relays_its_pieces)
{
    /* Pieces of 1 MB go one, two and three hops. */
    write_ranks(0, 3, NODES(CALL(1, 0, WRITTEN_ALL_TO_ALL, 4000000, NULL)));
    ASSERT_NEAR(latency_s(4, "{\"all-to-all-implementation\": [\"ring\"]}"), 6 * 1010e-6);
}

TEST(the_system_files_roofline_times_compute)
{
    /* At 1 TFLOP/s and 100 GB/s, the first takes 3 us for its operations and the second 10 for its bytes. */
    write_ranks(0, 0,
                NODES({1, TRACE_COMPUTE, 0, {0}, {{"num_ops", 3000000}, {"tensor_size", 1000}}},
                      {2, TRACE_COMPUTE, 70, {1}, {{"num_ops", 1}, {"tensor_size", MB}}}));
    ASSERT_NEAR(latency_s(1, "{\"peak-perf\": 1, \"local-mem-bw\": 100}"), 73e-6);
    ASSERT_NEAR(latency_s(1, "{\"peak-perf\": 1, \"local-mem-bw\": 100, \"roofline-enabled\": 1}"), 13e-6);
}

TEST(replay_only_keeps_the_recorded_time_of_a_collective)
{
    write_ranks(0, 1, NODES({1, TRACE_COLLECTIVE, 42, {0}, {{"comm_type", 0}, {"comm_size", MB}}}));
    ASSERT_NEAR(latency_s(2, "{\"replay-only\": 1}"), 42e-6);
    ASSERT_NEAR(latency_s(2, "{\"replay-only\": 0}"), 2 * 510e-6);
}

TEST(the_system_file_is_checked_and_what_is_not_modelled_is_said)
{
    write_ranks(0, 1, NODES(SUM(1, 0, MB, NULL)));
    ck_assert_str_eq(notes_with(2, "{\"scheduling-policy\": \"LIFO\"}"), "");
    ASSERT_CONTAINS(notes_with(2, "{\"latency\": 3}"), "the key \"latency\" is not used");
    ASSERT_CONTAINS(notes_with(2, "{\"all-reduce-implementation\": [\"doubleBinaryTree\"]}"),
                    "\"doubleBinaryTree\" is not modelled, and runs as \"ring\"");
    ASSERT_CONTAINS(notes_with(2, "{\"preferred-dataset-splits\": 2, \"active-chunks-per-dimension\": 2}"),
                    "do not slow each other");
    assert_refused(2, with_system("{\"preferred-dataset-splits\": 0}"),
                   "system.json: \"preferred-dataset-splits\" is not valid");
    assert_refused(2, with_system("{\"all-reduce-implementation-custom\": [\"mine\"]}"),
                   "cannot be followed");
    assert_refused(2, with_system("{\"roofline-enabled\": 1}"), "needs a peak");
}
