/* Transfers and compute, worked by hand. Where a test loops twice, _i is `without_contention`. */
#include <sys/resource.h>

#include "tests/sim/engine/bench.h"

static double end_s(const struct timeline *timeline, int task)
{
    return bench_run(timeline, task, 0)->end_s;
}

static const struct platform *dumbbell(void)
{
    return bench_platform(5, "switches = [\"left\", \"right\"]; links = ("
                             "{ ends = [\"a0\", \"left\"]; bandwidth = \"10GB/s\"; },"
                             "{ ends = [\"a1\", \"left\"]; bandwidth = \"10GB/s\"; latency = \"100us\"; },"
                             "{ ends = [\"a4\", \"left\"]; bandwidth = \"250MB/s\"; },"
                             "{ ends = [\"left\", \"right\"]; bandwidth = \"1GB/s\"; },"
                             "{ ends = [\"a2\", \"right\"]; bandwidth = \"10GB/s\"; },"
                             "{ ends = [\"a3\", \"right\"]; bandwidth = \"10GB/s\"; });");
}

TEST_LOOP(transfer_takes_latency_plus_bytes_over_bandwidth, 6)
{
    static const int64_t sizes[] = {0, 1000000, 5000000000};
    static const double times_s[] = {10e-6, 1.01e-3, 5.00001};
    const int64_t bytes = sizes[_i / 2];
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, bytes);
    const struct timeline timeline = bench_replay(graph, bench_pair(), DETAIL_AUTO, _i % 2);
    ASSERT_NEAR(timeline.latency_s, times_s[_i / 2]);
    ck_assert_int_eq(timeline.traffic_bytes, bytes);
    ck_assert_int_eq(timeline.channels[0].bytes, bytes);
    ASSERT_NEAR(timeline.channels[0].busy_s, (double)bytes / 1e9);
}

TEST_LOOP(directions_meet_only_on_half_duplex_links, 2)
{
    const struct platform *platform = bench_pair();
    if (_i)
        platform = bench_platform(2, "links = ({ ends = [\"a0\", \"a1\"]; bandwidth = \"1GB/s\"; "
                                     "latency = \"10us\"; duplex = \"half\"; });");
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 0, 1, 1000000);
    bench_transfer(graph, 1, 0, 1000000);
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_AUTO, false).latency_s, _i ? 2.01e-3 : 1.01e-3);
}

TEST_LOOP(transfer_to_oneself_takes_no_time, 2)
{
    struct task_graph *graph = bench_graph();
    bench_transfer(graph, 1, 1, 1000000000);
    const struct timeline timeline = bench_replay(graph, bench_pair(), DETAIL_AUTO, _i);
    ck_assert(timeline.latency_s == 0 && timeline.traffic_bytes == 0 && timeline.run_count == 1);
}

TEST_LOOP(incast_shares_the_last_link, 2)
{
    struct task_graph *graph = bench_graph();
    for (int from = 1; from < 4; from++)
        bench_transfer(graph, from, 0, 1000000);
    ASSERT_NEAR(bench_replay(graph, bench_star(4, "1GB/s", "5us"), DETAIL_AUTO, _i).latency_s,
                _i ? 1.01e-3 : 3.01e-3);
}

TEST(flows_share_evenly_whatever_their_latencies)
{
    /* Near sends 0.1 MB alone and 0.9 MB at half rate; far then has 0.1 MB left. */
    struct task_graph *graph = bench_graph();
    const int near = bench_transfer(graph, 0, 2, 1000000);
    const int far = bench_transfer(graph, 1, 3, 1000000);
    const struct timeline timeline = bench_replay(graph, dumbbell(), DETAIL_AUTO, false);
    ASSERT_NEAR(end_s(&timeline, near), 1.9e-3);
    ASSERT_NEAR(end_s(&timeline, far), 2e-3);
}

TEST(what_one_flow_cannot_use_goes_to_the_other)
{
    /* 1 MB at 250 MB/s, and 1.5 MB at the other 750 MB/s. */
    struct task_graph *graph = bench_graph();
    const int capped = bench_transfer(graph, 4, 3, 1000000);
    const int other = bench_transfer(graph, 0, 2, 1500000);
    const struct timeline timeline = bench_replay(graph, dumbbell(), DETAIL_AUTO, false);
    ASSERT_NEAR(end_s(&timeline, capped), 4e-3);
    ASSERT_NEAR(end_s(&timeline, other), 2e-3);
}

TEST(host_is_no_shortcut_but_can_be_reached)
{
    const struct platform *platform =
        bench_platform(4, "host = \"cpu\"; links = ("
                          "{ ends = [\"a0\", \"a1\"]; bandwidth = \"1GB/s\"; latency = \"10us\"; },"
                          "{ ends = [\"a1\", \"a2\"]; bandwidth = \"1GB/s\"; latency = \"10us\"; },"
                          "{ ends = [\"a2\", \"a3\"]; bandwidth = \"1GB/s\"; latency = \"10us\"; },"
                          "{ ends = [\"a0\", \"cpu\"]; bandwidth = \"100MB/s\"; },"
                          "{ ends = [\"a3\", \"cpu\"]; bandwidth = \"100MB/s\"; });");
    struct task_graph *graph = bench_graph();
    const int across = bench_transfer(graph, 0, 3, 1000000);
    const int home = bench_transfer(graph, 3, platform->host, 1000000);
    const struct timeline timeline = bench_replay(graph, platform, DETAIL_AUTO, false);
    ASSERT_NEAR(end_s(&timeline, across), 1.03e-3);
    ASSERT_NEAR(end_s(&timeline, home), 10e-3);
}

TEST_LOOP(compute_queues_and_transfers_run_beside_it, 2)
{
    struct task_graph *graph = bench_graph();
    const int first = bench_compute(graph, 0, 1e-3);
    const int second = bench_compute(graph, 0, 1e-3);
    task_graph_depend(graph, first, bench_transfer(graph, 0, 1, 1000000), 0);
    bench_compute(graph, 1, 1.5e-3);
    const struct timeline timeline = bench_replay(graph, bench_pair(), DETAIL_AUTO, _i);
    ASSERT_NEAR(end_s(&timeline, second), 2e-3);
    ASSERT_NEAR(timeline.latency_s, 2.01e-3);
    ck_assert_int_eq(timeline.runs[bench_run(&timeline, second, 0)->cause].task, first);
    ck_assert_int_eq(bench_run(&timeline, first, 0)->cause, NONE);
    /* a1 computes until 1.5 ms, and the transfer to it lasts from 1 ms to the end. */
    ASSERT_NEAR(timeline.accelerators[1].compute_s, 1.5e-3);
    ASSERT_NEAR(timeline.accelerators[1].waiting_s, 0.51e-3);
    ASSERT_NEAR(timeline.accelerators[0].idle_s, 0.01e-3);
}

TEST_LOOP(tie_waits_for_zero_time_tasks_and_rounding, 2)
{
    /* 0.1 + 0.2 is a little more than 0.3, and "x" comes by way of two more tasks; still it goes first. */
    const struct platform *platform = bench_star(3, "1GB/s", "0s");
    const struct task_graph *graph = bench_read(
        platform, "{'tasks': [{'name': 'x', 'on': 'a0', 'time_s': 1, 'after': ['join']},"
                  "{'name': 'y', 'on': 'a0', 'time_s': 1, 'after': ['whole']},"
                  "{'name': 'whole', 'on': 'a1', 'time_s': 0.3}, {'name': 'p', 'on': 'a2', 'time_s': 0.1},"
                  "{'name': 'q', 'on': 'a2', 'time_s': 0.2}, {'name': 'join', 'after': ['free']},"
                  "{'name': 'free', 'on': 'a2', 'time_s': 0, 'after': ['q']}]}");
    const struct timeline timeline = bench_replay(graph, platform, DETAIL_AUTO, _i);
    ASSERT_NEAR(end_s(&timeline, 0), 1.3);
    ASSERT_NEAR(end_s(&timeline, 1), 2.3);
}

TEST_LOOP(ten_picoseconds_decide_who_was_first, 2)
{
    struct task_graph *graph = bench_graph();
    const int late = bench_compute(graph, 0, 1e-6);
    const int early = bench_compute(graph, 0, 1e-6);
    task_graph_depend(graph, bench_compute(graph, 1, 1e-6 + 1e-11), late, 0);
    task_graph_depend(graph, bench_compute(graph, 2, 1e-6), early, 0);
    const struct timeline timeline = bench_replay(graph, bench_star(3, "1GB/s", "0s"), DETAIL_AUTO, _i);
    ASSERT_NEAR(end_s(&timeline, early), 2e-6);
}

TEST_LOOP(extreme_times_and_rates_end, 12)
{
    /* After a compute task, two flows share a link. */
    static const double times_s[] = {1e-12, 1, 3e5};
    const bool fast = _i % 2;
    const int64_t bytes = _i / 2 % 2 ? 1 : INT64_C(1) << 40;
    struct task_graph *graph = bench_graph();
    const int first = bench_compute(graph, 0, times_s[_i / 4]);
    const int last = bench_compute(graph, 1, 1e-12);
    for (int i = 0; i < 2; i++) {
        const int transfer = bench_transfer(graph, 0, 1, bytes);
        task_graph_depend(graph, first, transfer, 0);
        task_graph_depend(graph, transfer, last, 0);
    }
    const struct platform *platform = bench_star(2, fast ? "1PB/s" : "1B/s", "0s");
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_AUTO, false).latency_s,
                times_s[_i / 4] + 2 * (double)bytes / (fast ? 1e15 : 1) + 1e-12);
}

TEST(second_replay_has_the_same_bits)
{
    const struct platform *platform = dumbbell();
    struct task_graph *a = bench_graph();
    struct task_graph *b = bench_graph();
    bench_collective(a, COLLECTIVE_ALL_REDUCE, "ring", 0, 5, 1234567);
    bench_transfer(a, 1, 3, 777777);
    bench_collective(b, COLLECTIVE_ALL_TO_ALL, "direct", 1, 4, 99999);
    const struct timeline first = bench_replay(a, platform, DETAIL_AUTO, false);
    ck_assert(bench_replay(b, platform, DETAIL_AUTO, false).latency_s != first.latency_s);
    const struct timeline again = bench_replay(a, platform, DETAIL_AUTO, false);
    bench_assert_same(&first, &again);
}

static long peak_kib(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

TEST(million_chained_repeats_need_little_memory)
{
    /* Written out, their state would take 100 MB. */
    const struct platform *platform = bench_pair();
    const struct task_graph *graph = bench_read(
        platform,
        "{'blocks': [{'name': 'b', 'repeat': 1000000}], 'tasks': ["
        "{'name': 'x', 'block': 'b', 'on': 'a0', 'time_s': 0.5, 'after': [{'task': 'y', 'lag': 1}]},"
        "{'name': 'y', 'block': 'b', 'after': ['x']}]}");
    const long before_kib = peak_kib();
    struct timeline timeline = {0};
    struct error error = {0};
    const struct replay_options options = {.without_contention = true};
    ASSERT_OK(replay(graph, platform, &options, &timeline, test_arena(), &error), error);
    ASSERT_NEAR(timeline.latency_s, 5e5);
    ck_assert_int_lt(peak_kib() - before_kib, 10000);
}

/* Two micro-batches go forward on a0, through a1 and backward on a0, at a second a task. */
static const struct task_graph *pipeline(const struct platform *platform, const char *turns)
{
    return bench_read(
        platform,
        arena_printf(test_arena(),
                     "{'blocks': [{'name': 'f', 'repeat': 2}, {'name': 'b', 'repeat': 2}], 'tasks': ["
                     "{'name': 'forward', 'block': 'f', 'on': 'a0', 'time_s': 1},"
                     "{'name': 'middle', 'block': 'f', 'on': 'a1', 'time_s': 1, 'after': ['forward']},"
                     "{'name': 'backward', 'block': 'b', 'on': 'a0', 'time_s': 1, 'after': ['middle']}],"
                     "'orders': [{'on': ['a0'], 'turns': [%s]}]}",
                     turns));
}

TEST_LOOP(order_holds_back_a_ready_task, 2)
{
    /* Free, a0 would end at 4 s. One micro-batch at a time takes 2 x 3 s. */
    const struct platform *platform = bench_pair();
    const struct task_graph *graph =
        pipeline(platform, "{'block': 'f', 'instance': 0}, {'block': 'b', 'instance': 0},"
                           "{'block': 'f', 'instance': 1}, {'block': 'b', 'instance': 1}");
    const struct timeline timeline = bench_replay(graph, platform, DETAIL_AUTO, _i);
    ASSERT_NEAR(timeline.latency_s, 6.0);
    ck_assert_int_eq(timeline.runs[bench_run(&timeline, 0, 1)->cause].task, 2);
    ASSERT_NEAR(bench_replay(pipeline(platform, ""), platform, DETAIL_AUTO, _i).latency_s, 4.0);
}

TEST_LOOP(deadlock_says_who_waits_for_what, 2)
{
    const struct platform *platform = bench_pair();
    const struct task_graph *graph =
        pipeline(platform, "{'block': 'f', 'instance': 0}, {'block': 'b', 'instance': 1},"
                           "{'block': 'f', 'instance': 1}, {'block': 'b', 'instance': 0}");
    struct timeline timeline;
    struct error error = {0};
    const struct replay_options options = {.without_contention = _i};
    ck_assert(!replay(graph, platform, &options, &timeline, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error),
                    "deadlock: \"forward\" (instance 1) on a0 is ordered after \"backward\" "
                    "(instance 1) on a0, which waits for \"middle\" (instance 1) on a1, which "
                    "waits for \"forward\" (instance 1) on a0;");
}

TEST(empty_graph_and_overflowing_traffic_are_refused)
{
    struct task_graph *graph = bench_graph();
    struct timeline timeline;
    struct error error = {0};
    const struct replay_options options = {0};
    ck_assert(!replay(graph, bench_pair(), &options, &timeline, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "no tasks");
    bench_transfer(graph, 0, 1, INT64_C(1) << 60);
    graph->blocks.items[0].repeats = 8;
    ck_assert(!replay(graph, bench_pair(), &options, &timeline, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), "2^63");
}

TEST(time_too_long_for_the_clock_is_laid_to_the_accelerator)
{
    struct task_graph *graph = bench_graph();
    bench_compute(graph, 1, 2e12);
    struct timeline timeline;
    struct error error = {0};
    ck_assert(!replay(graph, bench_pair(), &(struct replay_options){0}, &timeline, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "test.cfg:3: \"a1\" takes 2e+12 s");
}

TEST_LOOP(graph_past_a_limit_is_refused_with_its_file, 8)
{
    static const char *const cases[][2] = {
        {"{'blocks': [{'name': 'b', 'repeat': 30000000}], 'tasks': [{'name': 'x', 'block': 'b'}]}",
         "graph.json: more than 2,000,000 instances"},
        {"{'blocks': [{'name': 'b', 'repeat': 150001}],"
         " 'tasks': [{'name': 'x', 'block': 'b', 'from': 'a0', 'to': 'a1', 'bytes': 1}]}",
         "graph.json: more than 150,000 transfers"},
        {"{'blocks': [{'name': 'b', 'repeat': 2000000}, {'name': 'c'}],"
         " 'tasks': [{'name': 'x', 'block': 'b'}, {'name': 'y', 'block': 'c'}]}",
         "graph.json: more than 2,000,000 instances"},
        {"{'blocks': [{'name': 'b', 'repeat': 2000000}],"
         " 'tasks': [{'name': 'x'}, {'name': 'y', 'block': 'b', 'after': [{'task': 'x', 'lag': 'all'}]}]}",
         "graph.json: more than 2,000,000 instances"},
    };
    struct timeline timeline;
    struct error error = {0};
    const struct task_graph *graph = bench_read(bench_pair(), cases[_i / 2][0]);
    ck_assert(!replay(graph, bench_pair(), &(struct replay_options){.is_plain = _i % 2}, &timeline,
                      test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), cases[_i / 2][1]);
}
