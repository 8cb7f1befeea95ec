/* What the page of a sweep holds, and its size. tests/browser checks how it is drawn. */
#include "study/report/html/sweep_page.h"
#include "tests/study/report/views/sweep/made_up.h"
#include "tests/support/program.h"

/* Returns the page's data. */
static const json_t *page_of(const struct made_up *made)
{
    const struct sweep_findings findings = made_up_findings(made, NAN);
    struct error error = {0};
    ASSERT_OK(sweep_page_write(&made->sweep, &findings, (name_list){0}, test_path("page.html"), test_arena(),
                               &error),
              error);
    const char *page = test_file_text("page.html");
    ck_assert_uint_lt(strlen(page), 5000000);
    static const char opening[] = "application/json\">";
    const char *data = strstr(page, opening) + strlen(opening);
    return json_parsed(arena_printf(test_arena(), "%.*s", (int)strcspn(data, "<"), data));
}

static const char *repeated(char character, int count)
{
    char *text = NEW_ARRAY(test_arena(), char, count + 1);
    memset(text, character, (size_t)count);
    return text;
}

TEST(the_longest_curve_keeps_its_ends_and_its_knee_and_says_what_is_left_out)
{
    /* It takes 2 s up to its 60,001st bandwidth, and 1 s from the next on, as with unlimited bandwidth. */
    const struct made_up made = made_up_sweep("link.bandwidth=1Gbps..100000Gbps:100000", NULL);
    for (int i = 0; i < made.sweep.point_count; i++)
        made.points[i].metrics.latency_s = i < 60001 ? 2 : 1;
    const json_t *page = page_of(&made);
    /* The 256 values are 99,999 / 255 apart, so the 154th is at position 59,999. The knee follows it. */
    ck_assert_str_eq(text_at(page, "pictures.charts.0.leftOut"),
                     "This shows 257 of 100,000 values across; --csv gives all.");
    ASSERT_NEAR(number_at(page, "pictures.charts.0.knees.0.position"), 154.0);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.xs.154"), 60002.0);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.series.0.points.256"), 99999.0);
    ASSERT_CONTAINS(text_at(page, "paragraphs.1"), "and 99488 more");
}
END_TEST

TEST(a_shared_bound_stays_when_its_first_curve_is_left_out)
{
    /* Of 31 curves, every second is kept. All but the first share a bound. */
    const struct made_up made = made_up_sweep("a.x=1..31 batch=1,2", NULL);
    for (int i = 0; i < made.sweep.point_count; i++) {
        made.points[i].metrics.latency_s = 4;
        made.points[i].metrics.lower_bound_s = i < 2 ? 2 : 3;
    }
    const json_t *page = page_of(&made);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.bounds.1.series"), 1.0);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.bounds.1.values.0"), 3.0);
}
END_TEST

TEST(mappings_that_do_not_fit_are_left_out_but_not_the_knees)
{
    /* Each mapping takes 600 kB in the page, so 7 fit beside the rest. The knee is the last point. */
    const struct made_up made = made_up_sweep("link.bandwidth=1Gbps..20Gbps:20", NULL);
    for (int i = 0; i < made.sweep.point_count; i++) {
        made.points[i].metrics.latency_s = i < 19 ? 2 : 1;
        made.points[i].mapping_text = arena_printf(test_arena(), "%s%d", repeated('<', 100000), i);
    }
    const json_t *page = page_of(&made);
    for (int i = 0; i < 20; i++)
        ck_assert(json_is_string(json_object_get(json_at(page, "pictures.mappings"),
                                                 arena_printf(test_arena(), "%d", i))) == (i < 6 || i == 19));
}
END_TEST

TEST(long_names_and_many_jobs_leave_room_for_fewer_points)
{
    const struct made_up made = made_up_sweep("batch=1..40 link.latency=1us..40us:40", NULL);
    const char *name = repeated('<', 300);
    for (int job = 0; job < 50; job++)
        PUSH(test_arena(), &made.points[0].jobs, (struct job_summary){name, 1});
    made.points[0].error = name;
    made.points[0].metrics.latency_s = 1;
    for (int i = 1; i < made.sweep.point_count; i++)
        made.points[i] = made.points[0];
    const json_t *page = page_of(&made);
    ASSERT_CONTAINS(text_at(page, "pictures.charts.2.leftOut"), "of 40 rows");
    ASSERT_NEAR(number_at(page, "pictures.jobsLeftOut"), 50.0 - 32);
}
END_TEST
