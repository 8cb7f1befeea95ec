/* Charts, with gnuplot or without. */
#include "study/report/formats/chart.h"

#include <stdlib.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "tests/support/program.h"

/* Returns the note. */
static const char *save(enum chart_kind kind, const char *name)
{
    static const double values[] = {1.5, NAN};
    struct chart chart = {kind, name, name};
    PUSH(test_arena(), &chart.categories, name);
    PUSH(test_arena(), &chart.categories, "50%d_a^b");
    PUSH(test_arena(), &chart.series, (struct series){name, values});
    PUSH(test_arena(), &chart.marks, (struct chart_mark){name, 1});
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(chart_save(&chart, test_path("."), "chart", &note, test_arena(), &error), error);
    return note;
}

TEST_LOOP(names_reach_gnuplot_as_text, 2)
{
    const char *note = save(_i == 0 ? CHART_BARS : CHART_LINES, "<script> \"`touch made`' é|=cmd()");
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
    ASSERT_CONTAINS(save(CHART_BARS, "a"), "gnuplot is not installed");
    ASSERT_CONTAINS(test_file_text("chart.gp"), "with boxes");
    ck_assert_int_ne(access(test_path("chart.svg"), F_OK), 0);
}
END_TEST

static const char *const awkward = "<script> \"`touch made`' é 50%d_a^b";

static const char *draw(const struct chart *chart, const char *file)
{
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(chart_draw(chart, test_path(file), &note, test_arena(), &error), error);
    return note;
}

/* These two return the note. */
static const char *draw_lines(const char *file, const char *name, const double *values, int count)
{
    static const double gaps[] = {NAN, NAN, NAN, NAN, NAN};
    struct chart chart = {CHART_LINES, name, name, name, .is_x_logarithmic = true};
    for (int i = 0; i < count; i++)
        PUSH(test_arena(), &chart.xs, ldexp(1, i));
    PUSH(test_arena(), &chart.series, (struct series){name, values});
    PUSH(test_arena(), &chart.series, (struct series){"empty", gaps});
    PUSH(test_arena(), &chart.marks, (struct chart_mark){name, 1});
    return draw(&chart, file);
}

static const char *draw_cells(const char *file, const char *name, const double *values, int count)
{
    struct chart chart = {CHART_HEAT_MAP, "title", "x", "value", .series_label = "y"};
    for (int i = 0; i < count; i++)
        PUSH(test_arena(), &chart.categories, arena_printf(test_arena(), "column %d", i));
    PUSH(test_arena(), &chart.series, (struct series){name, values});
    return draw(&chart, file);
}

static const char *(*const drawers[])(const char *, const char *, const double *, int) = {draw_lines,
                                                                                          draw_cells};
static const double with_gap[] = {40, 21.5, NAN, 8, 7};

/* gnuplot is optional; its absence is the only excuse. */
static bool is_drawn(const char *note)
{
    if (note)
        ASSERT_CONTAINS(note, "gnuplot is not installed");
    return !note;
}

TEST_LOOP(names_and_paths_stay_text, LENGTH(drawers))
{
    const char *file = "|a \"`b`'.svg";
    if (!is_drawn(drawers[_i](file, awkward, with_gap, LENGTH(with_gap))))
        return;
    ck_assert_ptr_null(strstr(test_file_text(file), "<script>"));
    ASSERT_CONTAINS(test_file_text(file), "\"`touch made`' é 50%d_a^b");
}
END_TEST

TEST_LOOP(the_extension_chooses_the_format, 3 * LENGTH(drawers))
{
    static const char *const formats[][2] = {{"a.svg", "<?xml"}, {"a.PNG", "\x89PNG"}, {"a.pdf", "%PDF"}};
    const char *const *format = formats[_i % 3];
    if (!is_drawn(drawers[_i / 3](format[0], "a", with_gap, LENGTH(with_gap))))
        return;
    struct file_text start = {0};
    ck_assert(file_read_start(test_path(format[0]), (int64_t)strlen(format[1]), &start, test_arena()));
    ck_assert_str_eq(start.bytes, format[1]);
}
END_TEST

TEST_LOOP(a_single_value_is_drawn, 2 * LENGTH(drawers))
{
    if (is_drawn(drawers[_i / 2]("a.svg", "a", &(double){_i % 2}, 1)))
        ASSERT_CONTAINS(test_file_text("a.svg"), "</svg>");
}
END_TEST

TEST(a_narrow_logarithmic_axis_has_tics_between_the_powers)
{
    /* x runs from 1 to 2; y runs to 40, so this tic is not its. */
    if (is_drawn(draw_lines("a.svg", "a", with_gap, 2)))
        ASSERT_CONTAINS(test_file_text("a.svg"), ">1.4<");
}
END_TEST

TEST(bounds_and_knees_are_drawn_on_a_logarithmic_axis)
{
    static const double bound[] = {4, 4, 4, 3, 3};
    struct chart chart = {CHART_LINES, .bounds_name = "floor", .knees_name = "bend",
                          .is_value_logarithmic = true};
    for (int i = 0; i < LENGTH(with_gap); i++)
        PUSH(test_arena(), &chart.xs, 100 + i);
    PUSH(test_arena(), &chart.series, (struct series){"a", with_gap});
    PUSH(test_arena(), &chart.bounds, (struct chart_bound){NONE, bound});
    PUSH(test_arena(), &chart.knees, (struct chart_knee){0, 3});
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(chart_save(&chart, test_path("."), "chart", &note, test_arena(), &error), error);
    ASSERT_CONTAINS(test_file_text("chart.dat"), "\n102 nan 4\n103 8 3\n");
    ASSERT_CONTAINS(test_file_text("chart.gp"), "$knees << END\n103 8\nEND\n");
    ASSERT_CONTAINS(test_file_text("chart.gp"), "set logscale y 10\nset ytics (1e0, 2e0, 5e0, 1e1, 2e1, ");
    if (!is_drawn(note))
        return;
    ASSERT_CONTAINS(test_file_text("chart.svg"), ">floor<");
    ASSERT_CONTAINS(test_file_text("chart.svg"), ">bend<");
}
END_TEST

TEST(names_of_close_points_take_other_sides_until_none_is_free)
{
    /* Five points lie together in the middle. Two names fit to their right, and two to their left. */
    static const double xs[] = {0, 5, 5, 5, 5, 5, 10};
    static const double gaps[] = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    static const char *const names[] = {NULL, "one", "two", "three", "four", "five", NULL};
    struct chart chart = {CHART_FRONT};
    for (int i = 0; i < LENGTH(xs); i++) {
        PUSH(test_arena(), &chart.xs, xs[i]);
        PUSH(test_arena(), &chart.point_names, names[i]);
    }
    PUSH(test_arena(), &chart.series, (struct series){"front", xs});
    PUSH(test_arena(), &chart.series, (struct series){"others", gaps});
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(chart_save(&chart, test_path("."), "chart", &note, test_arena(), &error), error);
    ASSERT_CONTAINS(test_file_text("chart.gp"), "\"four\"");
    ck_assert_ptr_null(strstr(test_file_text("chart.gp"), "\"five\""));
}
END_TEST

TEST_LOOP(without_gnuplot_or_values_there_is_a_note_and_no_file, LENGTH(drawers))
{
    ASSERT_CONTAINS(drawers[_i]("a.svg", "a", &(double){NAN}, 1), "no point has a value");
    setenv("PATH", test_path("nowhere"), 1);
    ASSERT_CONTAINS(drawers[_i]("a.svg", "a", with_gap, 1), "gnuplot is not installed");
    ck_assert_int_ne(access(test_path("a.svg"), F_OK), 0);
}
END_TEST

TEST(another_extension_is_refused_ahead_of_the_work)
{
    struct error error = {0};
    ASSERT_OK(chart_check_path(test_path("a.pdf"), &error), error);
    ck_assert(!chart_check_path(test_path("a.jpg"), &error));
    ASSERT_CONTAINS(message_of(&error), "end the name in .svg, .png or .pdf");
}
END_TEST
