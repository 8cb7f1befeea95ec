/* What the charts of a sweep show, and on which scales. */
#include "study/report/views/sweep/chart.h"
#include "tests/study/report/views/sweep/made_up.h"
#include "tests/support/test.h"

static struct chart chart_of(const struct made_up *made, double target_s)
{
    const struct sweep_findings findings = made_up_findings(made, target_s);
    return sweep_chart(&made->sweep, &findings, test_arena());
}

static struct made_up with_latencies(const char *axes, const double *latencies_ms, int count)
{
    const struct made_up made = made_up_sweep(axes, NULL);
    ck_assert_int_eq(count, made.sweep.point_count);
    for (int i = 0; i < count; i++)
        made.points[i].metrics.latency_s = latencies_ms[i] / 1000;
    return made;
}

TEST(a_curve_has_its_knee_its_bound_and_the_target_in_one_unit)
{
    /* Unlimited bandwidth takes 2 ms. 2.08 ms is the first within 5% of that. */
    const struct made_up made =
        with_latencies("link.bandwidth=1GB/s,16Gbps,3GB/s,4GB/s", (double[]){4, 2.2, 2.08, 2.05, 2}, 5);
    for (int i = 0; i < 4; i++)
        made.points[i].metrics.lower_bound_s = 1.5e-3;
    const struct chart chart = chart_of(&made, 3e-3);
    ck_assert_ptr_null(chart.title);
    ck_assert_str_eq(chart.x_label, "Link bandwidth (GB/s)");
    ck_assert_str_eq(chart.value_label, "Latency (ms)");
    ck_assert_str_eq(chart.series.items[0].name, "Given mapping");
    ASSERT_NEAR(chart.xs.items[1], 2.0);
    ASSERT_NEAR(chart.series.items[0].values[1], 2.2);
    ck_assert_int_eq(chart.knees.count, 1);
    ck_assert_int_eq(chart.knees.items[0].position, 2);
    ASSERT_NEAR(chart.bounds.items[0].values[3], 1.5);
    ASSERT_NEAR(chart.marks.items[0].value, 3.0);
    ck_assert(!chart.is_value_logarithmic && !chart.is_x_logarithmic);
}
END_TEST

TEST(a_knee_stays_on_its_line_whichever_axis_runs_across)
{
    /* Batch 1 takes 3, 1 and unlimited 1 ms. Batch 2 takes 4, 4 and 4 ms. So the knees are points 2 and 1. */
    const struct made_up made =
        with_latencies("link.bandwidth=1Gbps,2Gbps batch=1,2", (double[]){3, 4, 1, 4, 1, 4}, 6);
    const struct sweep_findings findings = made_up_findings(&made, NAN);
    const struct chart charts[] = {chart_of(&made, NAN),
                                   sweep_curves(&made.sweep, &findings, 1, test_arena())};
    for (int i = 0; i < LENGTH(charts); i++) {
        const struct chart_knee *knees = charts[i].knees.items;
        ck_assert_int_eq(charts[i].knees.count, 2);
        ck_assert_int_eq(charts[i].series.items[knees[0].series].points[knees[0].position], 2);
        ck_assert_int_eq(charts[i].series.items[knees[1].series].points[knees[1].position], 1);
    }
    ck_assert_int_eq(charts[0].kind, CHART_HEAT_MAP);
    ck_assert_str_eq(charts[0].series_label, "Link bandwidth (Gbps)");
    ck_assert_str_eq(charts[0].series.items[1].name, "2");
    ck_assert_str_eq(charts[1].series.items[1].name, "Batch size 2");
    ck_assert_int_eq(sweep_curves(&made.sweep, &findings, 2, test_arena()).knees.count, 0);
}
END_TEST

TEST(a_bound_that_curves_share_is_drawn_once)
{
    const struct made_up made =
        with_latencies("a.x=1,2 a.y=1,2 batch=1,2", (double[]){5, 5, 5, 5, 5, 5, 5, 5}, 8);
    for (int i = 0; i < 8; i++)
        made.points[i].metrics.lower_bound_s = i / 2 % 2 ? 2e-3 : 1e-3;
    const struct chart chart = chart_of(&made, NAN);
    ck_assert_int_eq(chart.series.count, 4);
    ck_assert_int_eq(chart.bounds.count, 2);
    ck_assert_int_eq(chart.bounds.items[1].series, 1);
}
END_TEST

static const struct {
    double latencies_ms[4]; /* two rows of two */
    bool is_logarithmic;
} heights[] = {
    {{1, 2, 10, 19}, false}, /* the lower reaches 2/19 of the height */
    {{1, 2, 10, 21}, true},  {{1, 90, 1, 80}, false},
    {{1, 110, 1, 80}, true}, {{0, 2, 10, 21}, false}, /* zero has no logarithm */
};

TEST_LOOP(the_values_are_logarithmic_where_some_would_lie_flat, LENGTH(heights))
{
    const struct made_up made = with_latencies("a.x=1,2 batch=1,2", heights[_i].latencies_ms, 4);
    ck_assert(chart_of(&made, NAN).is_value_logarithmic == heights[_i].is_logarithmic);
}
END_TEST

static const struct {
    const char *axis;
    bool is_logarithmic;
    int tic_count;
} spacings[] = {
    {"batch=1,2,4,8", true, 4},      {"batch=1..8", false, 8},
    {"batch=0,1,2,4,100", false, 0}, {"a.x=1.0..10.0:3log", true, 0}, /* 3.16228 is not round */
    {"a.x=2.0..4.5:3log", false, 3},                                  /* it spans less than a factor of 4 */
};

TEST_LOOP(the_axis_across_follows_the_spacing_of_its_values, LENGTH(spacings))
{
    const struct made_up made = made_up_sweep(spacings[_i].axis, NULL);
    const struct chart chart = chart_of(&made, NAN);
    ck_assert(chart.is_x_logarithmic == spacings[_i].is_logarithmic);
    ck_assert_int_eq(chart.x_tics.count, spacings[_i].tic_count);
}
END_TEST

static const struct {
    const char *objective;
    double figure;
    const char *label;
    double drawn;
} objectives_drawn[] = {
    {"latency", 2.5, "Latency (s)", 2.5},
    {"latency", 4e-5, "Latency (µs)", 40},
    {"energy", 0.02, "Energy (mJ)", 20},
    {"edp", 3e-6, "Energy-delay product (mJ ms)", 3},
    {"throughput", 800, "Steady throughput (samples/s)", 800},
    {"cost", 12000, "Cost", 12000},
};

TEST_LOOP(the_values_are_the_objectives_in_a_unit_of_their_size, LENGTH(objectives_drawn))
{
    const struct made_up made = made_up_sweep("batch=1", objectives_drawn[_i].objective);
    metric_set(&made.points[0].metrics, metric_field(made.sweep.objective->metric),
               objectives_drawn[_i].figure);
    const struct chart chart = chart_of(&made, 1);
    ck_assert_str_eq(chart.value_label, objectives_drawn[_i].label);
    ASSERT_NEAR(chart.series.items[0].values[0], objectives_drawn[_i].drawn);
    ck_assert_int_eq(chart.marks.count, objective_is_latency(made.sweep.objective));
}
END_TEST

TEST(a_scenarios_lone_curve_is_joined_by_its_jobs)
{
    const struct made_up made = with_latencies("b.offset=0ms,1ms", (double[]){4, 5}, 2);
    made.points[0].error = "it does not fit";
    PUSH(test_arena(), &made.points[1].jobs, (struct job_summary){"b", 3e-3});
    const struct chart chart = chart_of(&made, NAN);
    ck_assert_str_eq(chart.series.items[0].name, "Whole scenario");
    ck_assert_str_eq(chart.series.items[1].name, "Job b");
    ck_assert(isnan(chart.series.items[1].values[0]));
    ASSERT_NEAR(chart.series.items[1].values[1], 3.0);
}
END_TEST

TEST(a_front_is_named_in_words_and_shows_a_target_among_its_points)
{
    const struct made_up made = with_latencies("link.latency=3us,2us,1us", (double[]){4, 5, 2}, 3);
    for (int i = 0; i < 3; i++)
        made.points[i].metrics.cost = i + 1;
    struct sweep_findings findings = made_up_findings(&made, 3e-3);
    const struct chart chart = sweep_front_chart(&made.sweep, &findings, test_arena());
    ck_assert_str_eq(chart.series.items[0].name, "Front (link latency)");
    ck_assert_str_eq(chart.point_names.items[2], "1 µs");
    ck_assert_ptr_null(chart.point_names.items[1]);
    ASSERT_NEAR(chart.series.items[1].values[1], 5.0);
    ASSERT_NEAR(chart.marks.items[0].value, 3.0);
    findings.target_s = 1;
    ck_assert_int_eq(sweep_front_chart(&made.sweep, &findings, test_arena()).marks.count, 0);
}
END_TEST
