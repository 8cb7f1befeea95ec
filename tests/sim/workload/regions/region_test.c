/* Regions against arrays that hold one mark an element. */
#include "tests/sim/workload/support.h"

enum { TRIALS = 500 };

/* 144 elements, their prime factors dealt at random over 1 to 5 axes. */
static struct shape random_shape(struct random *random)
{
    static const int factors[] = {2, 2, 2, 2, 3, 3};
    struct shape shape = {random_between(random, 1, 5), {1, 1, 1, 1, 1}};
    for (int i = 0; i < LENGTH(factors); i++)
        shape.sizes[random_below(random, shape.rank)] *= factors[i];
    return shape;
}

static void check_set_operations(struct region a, struct region b, const struct shape *shape)
{
    const bool *in_a = marks_of(a, shape);
    const bool *in_b = marks_of(b, shape);
    bool both[144];
    bool either[144];
    bool only_a[144];
    int64_t counts[2][2] = {{0}};
    for (int i = 0; i < LENGTH(both); i++) {
        both[i] = in_a[i] && in_b[i];
        either[i] = in_a[i] || in_b[i];
        only_a[i] = in_a[i] && !in_b[i];
        counts[in_a[i]][in_b[i]]++;
    }
    assert_marks(region_intersect(a, b, test_arena()), shape, both);
    assert_marks(region_union(a, b, test_arena()), shape, either);
    assert_marks(region_subtract(a, b, test_arena()), shape, only_a);
    ck_assert_int_eq(region_volume(a), counts[1][0] + counts[1][1]);
    ck_assert_int_eq(region_overlap(a, b), counts[1][1]);
    ck_assert(region_contains(a, b) == (counts[0][1] == 0));
    ck_assert(region_equal(a, b) == (counts[0][1] + counts[1][0] == 0));
}

TEST(set_operations_equal_those_on_marks)
{
    struct random random = random_seeded(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct shape shape = random_shape(&random);
        struct region a = random_region(&random, &shape);
        check_set_operations(a, random_region(&random, &shape), &shape);
    }
}

TEST(reshape_keeps_row_major_positions)
{
    struct random random = random_seeded(2);
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        struct shape from = random_shape(&random);
        struct shape to = random_shape(&random);
        struct region region = random_region(&random, &from);
        assert_marks(region_reshape(region, &from, &to, test_arena()), &to, marks_of(region, &from));
    }
}

TEST(parts_are_disjoint_even_and_complete)
{
    struct random random = random_seeded(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct shape shape = random_shape(&random);
        struct region region = random_region(&random, &shape);
        int parts = random_between(&random, 1, 7);
        int64_t volume = region_volume(region);
        struct region all = {0};
        for (int i = 0; i < parts; i++) {
            struct region part = region_part(region, parts, i, test_arena());
            ck_assert_int_eq(region_volume(part), volume / parts + (i < volume % parts));
            all = region_union(all, part, test_arena());
        }
        assert_marks(all, &shape, marks_of(region, &shape));
    }
}

TEST(a_grid_of_shards_unites_into_one_box)
{
    struct region all = {0};
    for (int64_t i = 0; i < 16; i++) {
        struct span spans[] = {{i / 4 * 8, i / 4 * 8 + 8}, {i % 4 * 8, i % 4 * 8 + 8}};
        all = region_union(all, region_of_spans(spans, 2, test_arena()), test_arena());
    }
    ck_assert_int_eq(all.count, 1);
    ck_assert_int_eq(region_volume(all), 1024);
}

TEST(splitting_heads_does_not_enumerate_other_axes)
{
    /* Channels 128 to 256 are heads 2 and 3 of 64. A walk over 2^40 positions would not end. */
    int64_t positions = (int64_t)1 << 40;
    struct shape from = {2, {positions, 768}};
    struct shape to = {3, {positions, 12, 64}};
    struct region channels = region_of_spans((struct span[]){{0, positions}, {128, 256}}, 2, test_arena());
    struct region heads = region_of_spans((struct span[]){{0, positions}, {2, 4}, {0, 64}}, 3, test_arena());
    ck_assert(region_equal(region_reshape(channels, &from, &to, test_arena()), heads));
    ck_assert(region_equal(region_reshape(heads, &to, &from, test_arena()), channels));
}
