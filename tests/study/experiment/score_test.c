/* Medians, comparisons and means, on made-up trials. */
#include "study/experiment/score.h"

#include "tests/support/test.h"

enum { REFERENCE, METHOD, UNCONTENDED, WIDTH };

/* Row 0: the reference takes 10 s (8 s alone), and the method's seeds 6, 2 and 4 s (3, 1 and 2 s alone).
 * Row 1: the reference takes 5 s. Row 2: it does not fit. */
static struct outcome sample(enum measure measure)
{
    static const struct trial references[] = {{1, 10, 8}, {1, 5, 4}, {1, INFINITY, INFINITY}};
    static const struct trial seeds[] = {{1, 6, 3}, {2, 2, 1}, {3, 4, 2}};
    struct arena *arena = test_arena();
    struct experiment *experiment = NEW(arena, struct experiment);
    *experiment = (struct experiment){.reference_count = 1, .measure = measure};
    PUSH(arena, &experiment->groups, "");
    for (int i = 0; i < WIDTH; i++)
        PUSH(arena, &experiment->contenders, (struct contender){.contention = i != UNCONTENDED});
    struct standing *standings = NEW_ARRAY(arena, struct standing, (int64_t)LENGTH(references) * WIDTH);
    for (int row = 0; row < LENGTH(references); row++) {
        PUSH(arena, &experiment->rows, (struct experiment_row){0});
        PUSH(arena, &standings[row * WIDTH + REFERENCE].trials, references[row]);
        for (int i = 0; i < LENGTH(seeds); i++) {
            PUSH(arena, &standings[row * WIDTH + METHOD].trials, seeds[i]);
            PUSH(arena, &standings[row * WIDTH + UNCONTENDED].trials, seeds[i]);
        }
    }
    return (struct outcome){experiment, standings};
}

TEST(the_latency_is_the_median_seeds)
{
    const struct outcome outcome = sample(MEASURE_REDUCTION);
    const struct score score = outcome_score(&outcome, 0, METHOD);
    ck_assert_int_eq(score.median->seed, 3);
    ASSERT_NEAR(score.latency_s, 4.0);
    ASSERT_NEAR(score.fastest_s, 2.0);
    ASSERT_NEAR(score.slowest_s, 6.0);
    ASSERT_NEAR(outcome_gain(&outcome, 0, METHOD), 1 - 4.0 / 2);
}
END_TEST

TEST(without_contention_both_sides_are_timed_so)
{
    const struct outcome outcome = sample(MEASURE_REDUCTION);
    ASSERT_NEAR(outcome_measure(&outcome, 0, UNCONTENDED, REFERENCE), 1 - 2.0 / 8);
}
END_TEST

TEST(means_leave_out_the_rows_that_do_not_fit)
{
    const struct outcome reductions = sample(MEASURE_REDUCTION);
    const struct summary reduction = outcome_summaries(&reductions, test_arena()).items[0];
    ck_assert_int_eq(reduction.row_count, 2);
    ASSERT_NEAR(reduction.mean, (0.6 + 0.2) / 2);
    const struct outcome speedups = sample(MEASURE_SPEEDUP);
    const struct summary speedup = outcome_summaries(&speedups, test_arena()).items[0];
    ASSERT_NEAR(speedup.mean, (2.5 + 1.25) / 2);
    ASSERT_NEAR(speedup.largest, 2.5);
}
END_TEST
