/* Reading and writing libconfig, as people save it. */
#include "sim/io/setting.h"

#include "sim/base/text.h"
#include "tests/support/test.h"

TEST(libconfig_traps_are_cured)
{
    const struct setting *root = test_settings("\uFEFFformat = 1;\r\nbig =\u00A010737418240;\r\n"
                                               "mixed = [1, 2.5, \u201Cx\u201D,\r\n]; # end");
    ck_assert_ptr_null(setting_find(root, "format"));
    ck_assert_int_eq(setting_find(root, "big")->integer, INT64_C(10) << 30);
    const struct setting *mixed = setting_find(root, "mixed");
    ck_assert_int_eq(mixed->children.count, 3);
    ck_assert_double_eq(mixed->children.items[1]->real, 2.5);
    ck_assert_str_eq(mixed->children.items[2]->text, "x");
    ck_assert_int_eq(mixed->children.items[2]->place.line, 3);
}

TEST(a_backslash_that_escapes_nothing_stays)
{
    const struct setting *root = test_settings("a = \"data\\gemm\\\\x\\x41\\t\\\"\";");
    ck_assert_str_eq(setting_find(root, "a")->text, "data\\gemm\\xA\t\"");
}

TEST(a_real_may_be_written_in_any_of_its_forms)
{
    static const double reals[] = {2, 0.5, -0.25, 1000, 0.015, 250};
    const struct setting *list =
        setting_find(test_settings("a = [2., .5, -.25, 1e3, +1.5E-2, 25.e+1];"), "a");
    for (int i = 0; i < LENGTH(reals); i++)
        ck_assert_double_eq(list->children.items[i]->real, reals[i]);
}

static const char *const mistakes[][2] = {
    {"a = 10us;", "write \"10us\""},
    {"a = 25 Gbps;", "write \"25 Gbps\""},
    {"a = 9223372036854775808;", "too large"},
    {"a = 1e999;", "too large"},
    {"a = (1,\n2", "never closed"},
    {"a = [1);", "does not match"},
    {"a = \"x;\n", "quote is not closed"},
    {"a = ({} {});", "commas"},
    {"a = ;", "write a value"},
    {"a = 1; a = 2;", "a is given twice"},
    {"format = 2; ???", "format 2"},
    {"@include \".\"", "directory"},
    {"/* a", "never ends"},
};

TEST_LOOP(a_mistake_gets_its_line_and_a_hint, LENGTH(mistakes))
{
    struct error error = {0};
    const char *text = arena_printf(test_arena(), "first = 1;\n%s", mistakes[_i][0]);
    ck_assert_ptr_null(setting_read_text(text, "x.cfg", test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "x.cfg:2: ");
    ASSERT_CONTAINS(message_of(&error), mistakes[_i][1]);
}

TEST(a_semicolon_that_a_message_quotes_does_not_end_its_cause)
{
    struct error error = {0};
    ck_assert_ptr_null(setting_read_text("a = (1; 2);", "test.cfg", test_arena(), &error));
    ck_assert_str_eq(error.cause, "a ; stands inside the list opened on line 1");
}

TEST(nesting_is_limited)
{
    char text[1000] = "a=";
    memset(text + 2, '(', 900);
    struct error error = {0};
    ck_assert_ptr_null(setting_read_text(text, "x.cfg", test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "too deep");
}

TEST(keys_and_includes_are_limited)
{
    text_builder keys = {0}, includes = {0};
    for (int i = 0; i <= 1000; i++)
        text_printf(&keys, test_arena(), "k%d = 1;\n", i);
    for (int i = 0; i <= 1000; i++)
        text_add(&includes, test_arena(), "@include \"empty.cfg\"\n");
    test_file("empty.cfg", "");
    struct error error = {0};
    ck_assert_ptr_null(setting_read_text(text_finish(&keys, test_arena()), "x.cfg", test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "x.cfg:1001: one group has over 1000 keys");
    const char *path = test_file("x.cfg", text_finish(&includes, test_arena()));
    ck_assert_ptr_null(setting_read_file(path, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "x.cfg:1001: too many @includes");
}

TEST(includes_are_relative_keep_their_places_and_cannot_loop)
{
    struct error error = {0};
    const char *inner = test_file("parts/c.cfg", "format = 1;\nc = 3;");
    test_file("parts/b.cfg", "@include \"c.cfg\"");
    const char *path = test_file("a.cfg", "format = 1;\n@include \"parts/b.cfg\"\na = 1;");
    const struct setting *root = setting_read_file(path, test_arena(), &error);
    ASSERT_OK(root, error);
    ck_assert_str_eq(setting_place(root, "c").file, inner);
    ck_assert_int_eq(setting_place(root, "c").line, 2);
    ck_assert_str_eq(setting_place(root, "a").file, path);
    ck_assert_int_eq(setting_place(root, "a").line, 3);
    test_file("parts/c.cfg", "@include \"../a.cfg\"");
    ck_assert_ptr_null(setting_read_file(path, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "c.cfg:1: ");
    ASSERT_CONTAINS(message_of(&error), "loop");
}

TEST(a_tidy_file_is_written_as_it_was_read)
{
    const char *text = "format = 1;\ntext = \"a\\\"\\\\\\n\\x01\";\nbig = -4294967296L;\n"
                       "sets = ( { cut = [3, 1]; real = 0.1; whole = 2.0; on = true; empty = \"\"; } );\n";
    ck_assert_str_eq(
        setting_format(setting_add_copy(NULL, NULL, test_settings(text), test_arena()), test_arena()), text);
}

TEST(long_lists_are_wrapped_and_read_back)
{
    struct setting *root = test_settings("list = [];");
    for (int i = 0; i < 200; i++)
        setting_add_integer(setting_find(root, "list"), NULL, i, test_arena());
    const char *text = setting_format(root, test_arena());
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
        ck_assert_uint_le(strcspn(line, "\n"), 110);
    ck_assert_int_eq(setting_find(test_settings(text), "list")->children.items[199]->integer, 199);
}

TEST(a_backslash_before_a_curly_quote_is_text)
{
    const struct setting *root = test_settings("a = \u201Cx\\\u201D; b = \u201Cy\\\\\u201D; c = \"z\\\"\";");
    ck_assert_str_eq(setting_find(root, "a")->text, "x\\");
    ck_assert_str_eq(setting_find(root, "b")->text, "y\\");
    ck_assert_str_eq(setting_find(root, "c")->text, "z\"");
}
