/* Charts, with gnuplot or without. */
#include "study/report/formats/chart.h"

#include <stdlib.h>
#include <unistd.h>

#include "tests/support/program.h"

/* Returns the note. */
static const char *draw(enum chart_kind kind, const char *name)
{
    static const double values[] = {1.5, NAN};
    struct chart chart = {kind, name, name};
    PUSH(test_arena(), &chart.categories, name);
    PUSH(test_arena(), &chart.categories, "50%d_a^b");
    PUSH(test_arena(), &chart.series, (struct series){name, values});
    PUSH(test_arena(), &chart.marks, (struct chart_mark){name, 1});
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(chart_write(&chart, test_path("."), "chart", &note, test_arena(), &error), error);
    return note;
}

TEST_LOOP(names_reach_gnuplot_as_text, 2)
{
    const char *note = draw(_i == 0 ? CHART_BARS : CHART_LINES, "<script> \"`touch made`' é|=cmd()");
    /* In octal, " is 042, ` is 140 and ' is 047. */
    ASSERT_CONTAINS(test_file_text("chart.gp"),
                    "set title \"<script> \\042\\140touch made\\140\\047 é|=cmd()\"\n");
    ASSERT_CONTAINS(test_file_text("chart.dat"), "\n1 1.5\n2 nan\n");
    ck_assert_int_ne(access(test_path("made"), F_OK), 0);
    if (note) {
        ASSERT_CONTAINS(note, "gnuplot is not installed");
        return;
    }
    const char *picture = test_file_text("chart.svg");
    ck_assert_ptr_null(strstr(picture, "<script>"));
    ASSERT_CONTAINS(picture, "\"`touch made`' é|=cmd()");
    ASSERT_CONTAINS(picture, "50%d_a^b");
}
END_TEST

TEST(without_gnuplot_the_script_is_kept_and_an_old_picture_is_not)
{
    setenv("PATH", test_path("nowhere"), 1);
    test_file("chart.svg", "old");
    ASSERT_CONTAINS(draw(CHART_BARS, "a"), "gnuplot is not installed");
    ASSERT_CONTAINS(test_file_text("chart.gp"), "with boxes");
    ck_assert_int_ne(access(test_path("chart.svg"), F_OK), 0);
}
END_TEST
