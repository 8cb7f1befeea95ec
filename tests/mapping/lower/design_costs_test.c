/* What a design adds to a mapping beside time: the energy of its work, and the width of its partial sums. */
#include "mapping/check/check.h"
#include "tests/mapping/problem.h"

/* Two accelerators of one MAC a nanosecond, whose designs have these further keys. */
#define PAIR(first, second)                                                                               \
    "designs = ({ name = 'first'; model = 'roofline'; peak = '2GFLOP/s'; " first " },"                    \
    "{ name = 'second'; model = 'roofline'; peak = '2GFLOP/s'; " second " });"                            \
    "accelerators = ({ name = 'a0'; memory = '1GB'; design = 'first'; }, { name = 'a1'; memory = '1GB'; " \
    "design = 'second'; });"                                                                              \
    "links = ({ ends = ['a0', 'a1']; bandwidth = '1GB/s'; });"
#define ONE_CONV NETWORK("[1, 16, 32, 32]", CONV("c"))
#define CUT(how) ONE_SET("a[0-1]", "{ name = 'c'; " how " }")

static const double conv_macs = 2359296;

TEST(each_shard_pays_its_designs_energy_for_a_mac)
{
    const struct evaluation evaluation = problem_evaluate(
        PAIR("energy_per_mac = '1pJ';", "energy_per_mac = '3pJ';"), ONE_CONV, CUT("es = { Cout = 2; };"));
    ASSERT_NEAR(evaluation.metrics.energy_j, conv_macs / 2 * (1e-12 + 3e-12));
}

/* The shard on a0 touches the whole input, half of the weights and half of the output. It also draws 1 W. */
TEST(the_energy_of_bytes_touched_adds_to_that_of_power)
{
    const struct evaluation evaluation = problem_evaluate(PAIR("energy_per_byte = '2nJ'; power = '1W';", ""),
                                                          ONE_CONV, CUT("es = { Cout = 2; };"));
    ASSERT_NEAR(evaluation.metrics.energy_j, (32768 + 2304 + 16384) * 2e-9 + conv_macs / 2 * 1e-9);
}

/* c1 has no gradient for its input, so a step has five products. */
TEST(a_training_step_pays_for_its_backward_products_in_every_microbatch)
{
    const struct evaluation evaluation = problem_evaluate(
        PAIR("energy_per_mac = '1pJ';", ""), NETWORK("[4, 16, 32, 32]", CONV("c1") "," CONV("c2")),
        "mode = 'training'; microbatches = 2;" ONE_SET("a0", "{ name = 'c[1-2]'; }"));
    ASSERT_NEAR(evaluation.metrics.energy_j, 5 * 4 * conv_macs * 1e-12);
}

/* The output is 32,768 B in fp16. In an all-reduce of two, each sends as much as the whole. */
TEST(partial_sums_travel_in_the_widest_accumulator_of_their_team)
{
    static const struct {
        const char *platform;
        int64_t sum_bytes;
    } cases[] = {{PAIR("", ""), 32768},
                 {PAIR("", "accumulator = 'fp32';"), 65536},
                 {PAIR("accumulator = 'int8';", "accumulator = 'int8';"), 32768}};
    for (int i = 0; i < LENGTH(cases); i++)
        ck_assert_int_eq(
            problem_evaluate(cases[i].platform, ONE_CONV, CUT("es = { Cin = 2; };")).timeline.traffic_bytes,
            2 * cases[i].sum_bytes);
}

TEST(only_partial_sums_take_the_accumulators_room)
{
    static const char platform[] = PAIR("accumulator = 'fp32';", "");
    const struct memory_use *partial = problem_evaluate(platform, ONE_CONV, CUT("es = { Cin = 2; };")).memory;
    ck_assert_int_eq(partial[0].peak_bytes - partial[1].peak_bytes, 32768);
    const struct memory_use *whole = problem_evaluate(platform, ONE_CONV, CUT("es = { Cout = 2; };")).memory;
    ck_assert_int_eq(whole[0].peak_bytes, whole[1].peak_bytes);
}

TEST(the_checker_rejects_partial_sums_that_travel_too_narrow)
{
    const struct lowered *lowered = lowered_of(
        problem_mapping(PAIR("accumulator = 'fp32';", ""), ONE_CONV, CUT("es = { Cin = 2; };")), TASKS_NAMED);
    EACH (task, lowered->graph->tasks)
        if (task->kind == TASK_COLLECTIVE)
            task->collective.bytes = 32768;
    struct error error = {0};
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "is not the reduction that it claims");
}
