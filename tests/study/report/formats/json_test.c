/* JSON stays valid, and exact, whatever goes in. */
#include "study/report/formats/formats.h"
#include "tests/support/program.h"

static const json_t *read_back(struct record *root)
{
    char text[1000] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    json_print(&(struct report){test_arena(), root}, stream);
    fclose(stream);
    return json_parsed(text);
}

TEST(numbers_keep_their_bits_and_the_infinite_is_null)
{
    struct record *root = record_create(test_arena());
    record_real(root, "sum", 0.1 + 0.2);
    record_real(root, "infinite", INFINITY);
    record_real(root, "undefined", NAN);
    record_integer(root, "large", NULL, INT64_MAX);
    const json_t *json = read_back(root);
    ck_assert_double_eq(number_at(json, "sum"), 0.1 + 0.2);
    ck_assert(json_is_null(json_at(json, "infinite")) && json_is_null(json_at(json, "undefined")));
    ck_assert_int_eq(json_integer_value(json_at(json, "large")), INT64_MAX);
}
END_TEST

TEST(a_name_survives_but_for_its_stray_bytes)
{
    struct record *root = record_create(test_arena());
    record_text(root, "name", NULL, "\"<\\\033\xc3\xa9\xff>");
    ck_assert_str_eq(text_at(read_back(root), "name"), "\"<\\\033\xc3\xa9\xef\xbf\xbd>");
}
END_TEST

TEST(settings_keep_their_shape_and_types)
{
    struct record *root = record_create(test_arena());
    record_setting(root, "file",
                   test_settings("on = true; sets = ({ cut = [3, 1]; share = 0.5; by = \"H\"; });"));
    const json_t *json = read_back(root);
    ck_assert(json_equal(
        json_at(json, "file"),
        json_parsed("{\"on\": true, \"sets\": [{\"cut\": [3, 1], \"share\": 0.5, \"by\": \"H\"}]}")));
}
END_TEST

TEST(only_entries_with_a_key_are_written_and_an_optional_one_only_if_it_is_known)
{
    struct record *root = record_create(test_arena());
    record_text(root, NULL, "For people", "a");
    record_figure(root, "unknown_s", "Unknown", UNIT_SECONDS, NAN)->is_optional = true;
    record_figure(root, "known_s", "Known", UNIT_SECONDS, 0.5)->is_optional = true;
    ck_assert(json_equal(read_back(root), json_parsed("{\"known_s\": 0.5}")));
}
END_TEST
