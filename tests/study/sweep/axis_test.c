/* The values of --vary. */
#include "study/sweep/sweep.h"
#include "tests/support/test.h"

static const char *const expansions[][2] = {
    {"a.b=1Gbps..64Gbps:7log", "1Gbps 2Gbps 4Gbps 8Gbps 16Gbps 32Gbps 64Gbps"},
    {"a.b=500MB/s..2GB/s:4", "500MB/s 1000MB/s 1500MB/s 2GB/s"},
    {"a.b=0s..1us:3", "0s 0.5us 1us"},
    {"a.rate=0Gbps..100Gbps:3", "0Gbps 50Gbps 100Gbps"},
    {"a.b=0.5..1:3", "0.5 0.75 1"},
    {"batch=4..2, 16", "4 3 2 16"},
    {"batch=1..2:5", "1 2"},
    {"a.design=big,small", "big small"},
};

TEST_LOOP(lists_and_ranges_become_texts_that_set_takes, LENGTH(expansions))
{
    struct sweep_axis axis;
    struct error error;
    ASSERT_OK(sweep_axis_read(expansions[_i][0], &axis, test_arena(), &error), error);
    ck_assert_str_eq(names_join(axis.values, " ", test_arena()), expansions[_i][1]);
}
END_TEST

TEST(a_limit_differs_from_its_points_in_the_one_bandwidth)
{
    static const char *const texts[] = {"a.bandwidth=1Gbps,2Gbps", "batch=1..3",
                                        "b.bandwidth=1Gbps..4Gbps:4"};
    struct sweep sweep = {0};
    struct error error;
    for (int i = 0; i < LENGTH(texts); i++) {
        struct sweep_axis axis;
        ASSERT_OK(sweep_axis_read(texts[i], &axis, test_arena(), &error), error);
        PUSH(test_arena(), &sweep.axes, axis);
    }
    ASSERT_OK(sweep_lay_out(&sweep, (struct place){0}, test_arena(), &error), error);
    ck_assert_int_eq(sweep.point_count, 2 * 3 * 4 + 3 * 4 + 2 * 3);
    for (int point = 0; point < sweep.grid_count; point++)
        for (int unlimited = 0; unlimited <= 2; unlimited += 2)
            for (int axis = 0; axis < 3; axis++)
                ck_assert_int_eq(
                    sweep_position(&sweep, sweep_unlimited_point(&sweep, point, unlimited), axis),
                    axis == unlimited ? NONE : sweep_position(&sweep, point, axis));
}
END_TEST
