/* The index against trying every region. */
#include "tests/support/test.h"

#include "sim/base/random.h"
#include "sim/workload/regions/region_index.h"

static struct region random_box(struct random *random)
{
    struct span spans[2];
    for (int axis = 0; axis < LENGTH(spans); axis++) {
        spans[axis].begin = random_below(random, 40);
        spans[axis].end = spans[axis].begin + 1 + random_below(random, 6);
    }
    return region_of_spans(spans, LENGTH(spans), test_arena());
}

TEST(it_finds_all_that_meet_a_region_in_order)
{
    struct random random = random_seeded(1);
    struct region regions[60];
    for (int count = 1; count <= LENGTH(regions); count++) {
        const struct region first = random_box(&random);
        regions[count - 1] =
            count % 20 < 10 ? (struct region){0} : region_union(first, random_box(&random), test_arena());
        const struct region wanted = random_box(&random);
        int_list expected = {0};
        for (int r = 0; r < count; r++)
            if (region_overlap(regions[r], wanted) > 0)
                PUSH(test_arena(), &expected, r);
        const struct region_index *index = region_index_create(regions, count, test_arena());
        ck_assert(int_lists_equal(region_index_find(index, wanted, test_arena()), expected));
    }
}
