/* Plots and heat maps, with gnuplot or without. */
#include "study/report/formats/plot.h"

#include <stdlib.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "tests/support/program.h"

static const char *const awkward = "<script> \"`touch made`' é 50%d_a^b";

/* These two return the note. */
static const char *draw_lines(const char *file, const char *name, const double *values, int count)
{
    struct plot plot = {name, name, name, .is_x_logarithmic = true};
    struct plot_line line = {name};
    for (int i = 0; i < count; i++)
        PUSH(test_arena(), &line.points, (struct plot_point){ldexp(1, i), values[i]});
    PUSH(test_arena(), &plot.lines, line);
    PUSH(test_arena(), &plot.lines, (struct plot_line){"empty"});
    PUSH(test_arena(), &plot.marks, (struct chart_mark){name, 1});
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(plot_write(&plot, test_path(file), &note, test_arena(), &error), error);
    return note;
}

static const char *draw_cells(const char *file, const char *name, const double *values, int count)
{
    struct heat_map map = {"title", "x", "y", "value", .values = values};
    PUSH(test_arena(), &map.rows, name);
    for (int i = 0; i < count; i++)
        PUSH(test_arena(), &map.columns, arena_printf(test_arena(), "column %d", i));
    const char *note = NULL;
    struct error error = {0};
    ASSERT_OK(heat_map_write(&map, test_path(file), &note, test_arena(), &error), error);
    return note;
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
    ASSERT_OK(plot_check_path(test_path("a.pdf"), &error), error);
    ck_assert(!plot_check_path(test_path("a.jpg"), &error));
    ASSERT_CONTAINS(message_of(&error), "end the name in .svg, .png or .pdf");
}
END_TEST
