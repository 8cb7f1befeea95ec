/* What a sweep concludes from its points. */
#include "study/sweep/findings.h"
#include "tests/support/test.h"

TEST(a_value_that_beats_unlimited_bandwidth_is_the_limit)
{
    const char *platforms[] = {"machine"};
    struct sweep_axis bandwidths;
    struct error error = {0};
    ASSERT_OK(sweep_axis_read("link.bandwidth=1Gbps,2Gbps,4Gbps", &bandwidths, test_arena(), &error), error);
    bandwidths.is_bandwidth = true;
    struct sweep sweep = {.objective = objective_find(NULL)};
    PUSH(test_arena(), &sweep.axes, sweep_axis_of(PLATFORM_AXIS, (name_list){platforms, 1}, test_arena()));
    PUSH(test_arena(), &sweep.axes, bandwidths);
    ASSERT_OK(sweep_lay_out(&sweep, (struct place){0}, test_arena(), &error), error);

    /* The last is unlimited. 110 s is within 5% of its 108 s, but only 104 s is within 5% of 100 s. */
    const double latencies_s[] = {110, 104, 100, 108};
    ck_assert_int_eq(sweep.point_count, LENGTH(latencies_s));
    struct summary points[LENGTH(latencies_s)];
    for (int i = 0; i < LENGTH(latencies_s); i++) {
        points[i] = (struct summary){metrics_unknown()};
        points[i].metrics.latency_s = latencies_s[i];
        sweep.points[i] = &points[i];
    }
    const struct sweep_findings findings = sweep_find(&sweep, front_default(), NAN, test_arena());
    ck_assert_int_eq(findings.saturations.count, 1);
    ck_assert_int_eq(findings.saturations.items[0].unlimited, 2);
    ck_assert_int_eq(findings.saturations.items[0].enough, 1);
}
