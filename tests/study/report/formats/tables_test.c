/* One table as text, Markdown and CSV. Users' text stays text in each. */
#include "study/report/formats/formats.h"
#include "tests/support/test.h"

/* Returns the row. */
static struct record *add_row(struct record *table, const char *name, double share)
{
    struct record *row = record_object(table, NULL);
    record_text(row, "name", "Name", name);
    record_figure(row, "share", "Share", UNIT_SHARE, share);
    return row;
}

static const struct report *report_of(struct table_view view)
{
    struct report *report = report_create(false, test_arena());
    report_table(report, view);
    return report;
}

static const char *text_of(struct table_view view)
{
    enum { SIZE = 1000 };
    char *text = NEW_ARRAY(test_arena(), char, SIZE);
    FILE *stream = fmemopen(text, SIZE, "w");
    text_print(report_of(view), stream);
    fclose(stream);
    return text;
}

static const struct {
    const char *name, *markdown, *csv;
} spellings[] = {
    {"<script>&", "&#60;script&#62;&#38;", "<script>&"},
    {"=cmd()", "=cmd()", "'=cmd()"},
    {" @sum", " @sum", "' @sum"},
    {"a|b", "a\\|b", "a|b"},
    {"say \"a,b\"", "say \"a,b\"", "\"say \"\"a,b\"\"\""},
    {"`ls` [a](b)", "\\`ls\\` \\[a\\](b)", "`ls` [a](b)"},
    {"réseau 网络", "réseau 网络", "réseau 网络"},
    {"two\nlines", "two\\\\x0alines", "two\\x0alines"},
};

TEST_LOOP(a_name_stays_text_and_a_negative_figure_a_number, LENGTH(spellings))
{
    struct record *table = table_create(test_arena());
    add_row(table, spellings[_i].name, -0.125);
    ck_assert_str_eq(markdown_of(report_of((struct table_view){table})),
                     arena_printf(test_arena(), "| Name | Share |\n|---|--:|\n| %s | -12.5%% |\n",
                                  spellings[_i].markdown));
    ck_assert_str_eq(csv_of(table), arena_printf(test_arena(), "name,share\n%s,-0.125\n", spellings[_i].csv));
}
END_TEST

TEST(a_missing_figure_is_a_dash_or_an_empty_field)
{
    struct record *table = table_create(test_arena());
    add_row(table, "a", NAN);
    ASSERT_CONTAINS(markdown_of(report_of((struct table_view){table})), "| a | - |");
    ck_assert_str_eq(csv_of(table), "name,share\na,\n");
}
END_TEST

TEST(an_optional_column_is_shown_only_if_some_row_knows_it)
{
    struct record *table = table_create(test_arena());
    record_figure(add_row(table, "a", 1), "cost", "Cost", UNIT_NUMBER, NAN)->is_optional = true;
    ck_assert_str_eq(text_of((struct table_view){table}), "Name   Share\na     100.0%\n");
    record_figure(add_row(table, "b", 1), "cost", "Cost", UNIT_NUMBER, 7)->is_optional = true;
    ck_assert_str_eq(text_of((struct table_view){table}),
                     "Name   Share  Cost\na     100.0%     -\nb     100.0%     7\n");
}
END_TEST

TEST(a_wide_table_is_printed_in_bands_that_lose_no_column)
{
    enum { COLUMNS = 20 };
    struct record *table = table_create(test_arena());
    struct record *row = add_row(table, "first", 0);
    for (int i = 0; i < COLUMNS; i++)
        record_figure(row, NULL, "N", UNIT_COUNT, 1000 + i);
    const char *text = text_of((struct table_view){table});
    for (int i = 0; i < COLUMNS; i++)
        ASSERT_CONTAINS(text, arena_printf(test_arena(), " %d", 1000 + i));
    ASSERT_CONTAINS(strstr(text, "first") + 1, "first");
}
END_TEST

TEST(columns_align_by_characters_and_only_shown_rows_widen_them)
{
    struct record *table = table_create(test_arena());
    record_text(add_row(table, "\xc3\xa9tage", 0.01), NULL, "Note", "top");
    add_row(table, "b", 1);
    add_row(table, "a much longer name", 0);
    add_row(table, "d", 0);
    ck_assert_str_eq(text_of((struct table_view){table, .line_limit = 3}), "Name    Share  Note\n"
                                                                           "\xc3\xa9tage    1.0%  top\n"
                                                                           "b      100.0%\n"
                                                                           "and 2 more\n");
}
END_TEST
