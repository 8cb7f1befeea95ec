/* Tables keep users' text as text, in every format. */
#include "study/report/formats/sheet.h"

#include <stdlib.h>

#include "tests/support/test.h"

static struct sheet one_row(const char *name, double share)
{
    struct sheet sheet = {"Title", test_arena()};
    sheet_start_row(&sheet);
    sheet_text(&sheet, "Name", name);
    sheet_figure(&sheet, "Share", FIGURE_SHARE, share);
    return sheet;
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
    const struct sheet sheet = one_row(spellings[_i].name, -0.125);
    ck_assert_str_eq(sheet_markdown(&sheet),
                     arena_printf(test_arena(), "| Name | Share |\n|---|--:|\n| %s | -12.5%% |\n",
                                  spellings[_i].markdown));
    ck_assert_str_eq(sheet_csv(&sheet),
                     arena_printf(test_arena(), "Name,Share\n%s,-0.125\n", spellings[_i].csv));
}
END_TEST

TEST(a_missing_figure_is_a_dash_or_an_empty_field)
{
    const struct sheet sheet = one_row("a", NAN);
    ASSERT_CONTAINS(sheet_markdown(&sheet), "| a | - |");
    ck_assert_str_eq(sheet_csv(&sheet), "Name,Share\na,\n");
}
END_TEST

TEST(a_wide_table_is_printed_in_bands_that_lose_no_column)
{
    struct sheet sheet = one_row("first", 0);
    for (int i = 0; i < 2 * MOST_COLUMNS; i++)
        sheet_figure(&sheet, "N", FIGURE_COUNT, 1000 + i);
    char *text = NULL;
    size_t size = 0;
    const struct page page = {open_memstream(&text, &size), test_arena()};
    sheet_print(&sheet, &page);
    fclose(page.stream);
    for (int i = 0; i < 2 * MOST_COLUMNS; i++)
        ASSERT_CONTAINS(text, arena_printf(test_arena(), " %d", 1000 + i));
    ASSERT_CONTAINS(strstr(text, "first") + 1, "first");
    free(text);
}
END_TEST

TEST(a_shell_line_quotes_what_a_shell_would_act_on)
{
    const char *words[] = {"--set", "a.b=1", "my net.cfg", "it's $(x)", ""};
    ck_assert_str_eq(shell_line((name_list){words, LENGTH(words)}, test_arena()),
                     "--set a.b=1 'my net.cfg' 'it'\\''s $(x)' ''");
}
END_TEST
