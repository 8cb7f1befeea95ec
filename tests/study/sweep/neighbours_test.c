/* Which points are offered a point's mapping. */
#include "study/sweep/neighbours.h"
#include "tests/support/test.h"

/* One platform, two methods and this axis. */
static struct sweep sweep_along(const char *varied)
{
    static const char *platforms[] = {"machine"};
    static const char *methods[] = {"baseline", "best"};
    struct sweep sweep = {0};
    struct sweep_axis axis;
    struct error error = {0};
    ASSERT_OK(sweep_axis_read(varied, &axis, test_arena(), &error), error);
    PUSH(test_arena(), &sweep.axes, sweep_axis_of(PLATFORM_AXIS, (name_list){platforms, 1}, test_arena()));
    PUSH(test_arena(), &sweep.axes, sweep_axis_of(METHOD_AXIS, (name_list){methods, 2}, test_arena()));
    PUSH(test_arena(), &sweep.axes, axis);
    ASSERT_OK(sweep_lay_out(&sweep, (struct place){0}, test_arena(), &error), error);
    return sweep;
}

TEST(a_small_sweep_offers_to_every_point_of_the_method)
{
    /* The second method has the points 3 to 5, and the limit 7. Point 3 has the greatest bandwidth. */
    const struct sweep sweep = sweep_along("link.bandwidth=4Gbps,2Gbps,1Gbps");
    ck_assert(int_lists_equal(sweep_neighbours(&sweep, 5, test_arena()), (int_list){(int[]){4, 7, 3}, 3}));
    ck_assert(int_lists_equal(sweep_neighbours(&sweep, 7, test_arena()), (int_list){(int[]){3, 4, 5}, 3}));
}
END_TEST

TEST(a_large_sweep_offers_to_the_nearest_and_to_the_limit)
{
    /* The limit is point 2000. That leaves 299: 150 below point 500, and 149 above. */
    const struct sweep sweep = sweep_along("link.bandwidth=1Gbps..1000Gbps:1000");
    const int_list neighbours = sweep_neighbours(&sweep, 500, test_arena());
    ck_assert_int_eq(neighbours.count, 300);
    ck_assert_int_ne(int_list_find(neighbours, 2000), NONE);
    for (int point = 350; point < 650; point++)
        ck_assert((int_list_find(neighbours, point) == NONE) == (point == 500));
}
END_TEST
