#include "tests/mapping/problem.h"

#define SLOW_HOST(count)                                                                         \
    "designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; dispatch = '100us'; });" \
    "accelerators = ({ name = 'a'; count = " #count "; memory = '1GB'; design = 'unit'; });"

/* On 100 inputs, `out` outputs take out / 10 us. */
#define LINEAR(name, out) "{ name = '" name "'; op = 'linear'; from = 'x'; out = " #out "; }"

static double latency_s(const char *workload)
{
    return problem_evaluate(SLOW_HOST(1), workload, ONE_SET("a0", "{ name = '*'; }")).timeline.latency_s;
}

TEST(short_operators_go_at_the_hosts_pace)
{
    /* The third is issued after 300 us, and takes 10. */
    ASSERT_NEAR(latency_s(NETWORK("[1, 100]", LINEAR("l1", 100) "," LINEAR("l2", 100) "," LINEAR("l3", 100))),
                310e-6);
}

TEST(the_host_runs_ahead_during_a_long_operator)
{
    ASSERT_NEAR(
        latency_s(NETWORK("[1, 100]", LINEAR("l1", 5000) "," LINEAR("l2", 100) "," LINEAR("l3", 100))),
        (100 + 500 + 10 + 10) * 1e-6);
}

TEST(a_collective_gives_the_host_time)
{
    /* The all-reduce of 200 B takes two steps of 100 us, during which the next layer is issued. */
    const struct evaluation evaluation = problem_evaluate(
        SLOW_HOST(2) "links = ({ ends = ['a0', 'a1']; bandwidth = '1MB/s'; });",
        NETWORK("[1, 100]", LINEAR("l1", 100) ", { name = 'l2'; op = 'linear'; out = 100; }"),
        ONE_SET("a[0-1]", "{ name = 'l1'; es = { Cin = 2; }; }, { name = 'l2'; es = { Cout = 2; }; }"));
    ASSERT_NEAR(evaluation.timeline.latency_s, (100 + 5 + 200 + 5) * 1e-6);
}

TEST(the_host_runs_no_further_ahead_than_it_may)
{
    /* Of a lead of 150 us, 50 are left after the second layer is issued, and 60 when it has run. */
    const struct evaluation evaluation =
        problem_evaluate("designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; dispatch = "
                         "'100us'; run_ahead = '150us'; });"
                         "accelerators = ({ name = 'a0'; memory = '1GB'; design = 'unit'; });",
                         NETWORK("[1, 100]", LINEAR("l1", 5000) "," LINEAR("l2", 100) "," LINEAR("l3", 100)),
                         ONE_SET("a0", "{ name = '*'; }"));
    ASSERT_NEAR(evaluation.timeline.latency_s, (100 + 500 + 10 + 40 + 10) * 1e-6);
}
