/* With multicast, what several accelerators need from one node is one transfer. */
#include "mapping/bound/bound.h"
#include "mapping/check/check.h"
#include "tests/mapping/problem.h"

#define HUB         \
    UNITS(4, "1GB") \
    "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; }); multicast = true;"
#define DRAM "memories = ({ name = 'dram'; ports = 's'; bandwidth = '100MB/s'; });"
#define FAN_OUT                                                                                              \
    "sets = ({ accelerators = 'a0'; layers = ({ name = 'c1'; }); }, { accelerators = 'a[1-2]'; layers = ({ " \
    "name = 'c2'; es = { Cout = 2; }; }); });"

static const double conv_s = 2359296e-9;

TEST(an_activation_that_two_shards_read_is_sent_once)
{
    const struct evaluation evaluation = problem_evaluate(HUB, TWO_CONVS, FAN_OUT);
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, 32768);
    ASSERT_NEAR(evaluation.timeline.latency_s, conv_s + 32768 / 1e9 + conv_s / 2);
}

/* Each half of Cout has 2,304 B of weights, which two shards need. */
TEST(streamed_weights_leave_the_memory_once)
{
    const struct evaluation evaluation =
        problem_evaluate(HUB DRAM, NETWORK("[1, 16, 32, 32]", CONV("c")),
                         ONE_SET("a[0-3]", "{ name = 'c'; es = { H = 2; Cout = 2; }; weights = 'stream'; }"));
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, 4608);
    ASSERT_NEAR(evaluation.timeline.latency_s, 4608 / 100e6 + conv_s / 4);
}

TEST(the_checker_misses_a_receiver_that_is_dropped)
{
    const struct lowered *lowered = lowered_of(problem_mapping(HUB, TWO_CONVS, FAN_OUT), TASKS_NAMED);
    EACH (task, lowered->graph->tasks)
        if (task->kind == TASK_TRANSFER)
            task->transfer.receivers.count = 0;
    struct error error = {0};
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "reads an operand that has not arrived");
}

/* The estimate must see the saving too, or no search would look for it. */
TEST(the_estimate_of_a_multicast_is_its_replay)
{
    const struct mapping *pinned =
        problem_mapping(HUB DRAM, TWO_CONVS,
                        "overlap = false; sets = ({ accelerators = 'a0'; layers = ({ name = 'c1'; }); }, { "
                        "accelerators = 'a[1-3]'; layers = ({ name = 'c2'; es = { Cout = 3; }; }); });");
    const bool is_cut[] = {true, true};
    const struct search_result found =
        search_of(pinned->workload, pinned->platform,
                  (struct search_options){.pins = &(struct pins){pinned, is_cut, true, true}});
    ASSERT_NEAR(found.metrics.latency_s, conv_s + 32768 / 1e9 + conv_s * 6 / 16);
    ASSERT_NEAR(found.estimate_s, found.metrics.latency_s);
}

/* evaluation_of runs the checker. */
TEST(random_mappings_with_multicast_pass_the_checker_and_send_no_more)
{
    int saving_count = 0;
    for (int seed = 0; seed < 60; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct workload *workload = random_workload(&random);
        struct platform platform = *random_platform(&random);
        struct mapping *mapping = random_mapping(&random, workload, &platform);
        if (seed % 2)
            randomise_run_settings(&random, mapping);
        const int64_t unicast_bytes = evaluation_of(mapping).timeline.traffic_bytes;
        platform.has_multicast = true;
        const struct evaluation evaluation = evaluation_of(mapping);
        ck_assert_int_le(evaluation.timeline.traffic_bytes, unicast_bytes);
        ck_assert_double_ge(evaluation.timeline.latency_s * (1 + 1e-9), untiled_bound_s(workload, &platform));
        saving_count += evaluation.timeline.traffic_bytes < unicast_bytes;
    }
    ck_assert_int_gt(saving_count, 10);
}
