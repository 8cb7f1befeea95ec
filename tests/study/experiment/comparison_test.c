/* Medians, comparisons and means, on made-up trials. */
#include "study/experiment/published.h"
#include "tests/support/test.h"

enum { REFERENCE, METHOD, UNCONTENDED, WIDTH };

static struct trial trial_of(int64_t seed, double latency_s, double alone_s)
{
    struct trial trial = {seed, {metrics_unknown(), .mapping_text = isnan(latency_s) ? NULL : ""}};
    trial.summary.metrics.latency_s = latency_s;
    trial.summary.metrics.latency_no_contention_s = alone_s;
    return trial;
}

/* Row 0: the reference takes 10 s (8 s alone), and the method's seeds 6, 2 and 4 s (3, 1 and 2 s alone).
 * Row 1: the reference takes 5 s. Row 2: it does not fit. */
static struct experiment_result sample(enum measure measure)
{
    const struct trial references[] = {trial_of(1, 10, 8), trial_of(1, 5, 4), trial_of(1, NAN, NAN)};
    const struct trial seeds[] = {trial_of(1, 6, 3), trial_of(2, 2, 1), trial_of(3, 4, 2)};
    struct arena *arena = test_arena();
    struct experiment *experiment = NEW(arena, struct experiment);
    *experiment = (struct experiment){.reference_count = 1, .measure = measure};
    PUSH(arena, &experiment->groups, "");
    for (int i = 0; i < WIDTH; i++)
        PUSH(arena, &experiment->contenders,
             (struct contender){.timing = i == UNCONTENDED ? TIMING_ALONE : TIMING_REPLAY,
                                .follows_method = i == REFERENCE});
    trial_list *trials = NEW_ARRAY(arena, trial_list, (int64_t)LENGTH(references) * WIDTH);
    for (int row = 0; row < LENGTH(references); row++) {
        PUSH(arena, &experiment->rows, (struct experiment_row){0});
        PUSH(arena, &trials[row * WIDTH + REFERENCE], references[row]);
        for (int i = 0; i < LENGTH(seeds); i++) {
            PUSH(arena, &trials[row * WIDTH + METHOD], seeds[i]);
            PUSH(arena, &trials[row * WIDTH + UNCONTENDED], seeds[i]);
        }
    }
    return (struct experiment_result){experiment, trials};
}

TEST(the_latency_is_the_median_seeds)
{
    const struct experiment_result result = sample(MEASURE_REDUCTION);
    const struct seed_range range = seeds_of(&result, 0, METHOD);
    ck_assert_int_eq(range.median->seed, 3);
    ASSERT_NEAR(range.latency_s, 4.0);
    ASSERT_NEAR(range.fastest_s, 2.0);
    ASSERT_NEAR(range.slowest_s, 6.0);
    ASSERT_NEAR(gain_on_first_method(&result, 0, METHOD), 1 - 4.0 / 2);
}
END_TEST

TEST(without_contention_both_sides_are_timed_so)
{
    const struct experiment_result result = sample(MEASURE_REDUCTION);
    ASSERT_NEAR(measure_against(&result, 0, UNCONTENDED, REFERENCE), 1 - 2.0 / 8);
}
END_TEST

TEST(means_leave_out_the_rows_that_do_not_fit)
{
    const struct experiment_result reductions = sample(MEASURE_REDUCTION);
    const struct mean reduction = experiment_means(&reductions, test_arena()).items[0];
    ck_assert_int_eq(reduction.spread.values.count, 2);
    ASSERT_NEAR(reduction.spread.statistics[STATISTIC_MEAN], (0.6 + 0.2) / 2);
    const struct experiment_result speedups = sample(MEASURE_SPEEDUP);
    const struct mean speedup = experiment_means(&speedups, test_arena()).items[0];
    ASSERT_NEAR(speedup.spread.statistics[STATISTIC_MEAN], (2.5 + 1.25) / 2);
    ASSERT_NEAR(speedup.spread.statistics[STATISTIC_LARGEST], 2.5);
    ASSERT_NEAR(speedup.spread.statistics[STATISTIC_SMALLEST], 1.25);
}
END_TEST

static const struct {
    double published;
    enum verdict verdict;
} verdicts[] = {
    {0.55, VERDICT_REPRODUCED},     {0.54, VERDICT_WITHIN_RANGE},  {0.21, VERDICT_WITHIN_RANGE},
    {0.19, VERDICT_NOT_REPRODUCED}, {0.7, VERDICT_NOT_REPRODUCED},
};

TEST_LOOP(a_verdict_weighs_our_choice_and_then_the_range, LENGTH(verdicts))
{
    /* Our choice is row 0, with 60%. The other set-up is row 1, with 20%. */
    struct experiment_result result = sample(MEASURE_REDUCTION);
    struct experiment experiment = *result.experiment;
    int groups[] = {0, 1, 2};
    for (int row = 0; row < LENGTH(groups); row++)
        experiment.rows.items[row].group = groups[row];
    PUSH(test_arena(), &experiment.setups, (struct experiment_setup){"ours", {groups, 1}});
    PUSH(test_arena(), &experiment.setups, (struct experiment_setup){"other", {groups + 1, 2}});
    result.experiment = &experiment;
    const struct published published = {{(int[]){REFERENCE}, 1}, verdicts[_i].published};
    const struct reproduction reproduction = reproduction_of(&result, &published, test_arena());
    ASSERT_NEAR(reproduction.least, 0.2);
    ASSERT_NEAR(reproduction.most, 0.6);
    ck_assert_int_eq(reproduction.verdict, verdicts[_i].verdict);
}
END_TEST
