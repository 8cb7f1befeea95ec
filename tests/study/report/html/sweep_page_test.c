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

TEST(the_largest_sweep_keeps_its_ends_and_its_knees_and_says_what_is_left_out)
{
    /* Each line takes 2 s up to its 601st bandwidth, and 1 s from the 602nd on, as with unlimited bandwidth.
     */
    const struct made_up made = made_up_sweep("batch=1..100 link.bandwidth=1Gbps..1000Gbps:1000", NULL);
    for (int i = 0; i < made.sweep.point_count; i++)
        made.points[i].metrics.latency_s = i < made.sweep.grid_count && i % 1000 < 601 ? 2 : 1;
    const json_t *page = page_of(&made);
    /* The 256 values are 999 / 255 apart, which gives the positions 599 and 603. The knee is one more. */
    ck_assert_str_eq(text_at(page, "pictures.charts.0.leftOut"),
                     "This shows 16 of 100 curves and 257 of 1,000 values across; --csv gives all.");
    ASSERT_NEAR(number_at(page, "pictures.charts.0.knees.15.position"), 154.0);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.xs.154"), 602.0);
    ASSERT_NEAR(number_at(page, "pictures.charts.0.series.15.points.256"), 99999.0);
    ASSERT_CONTAINS(text_at(page, "paragraphs.1"), "and 99488 more");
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
