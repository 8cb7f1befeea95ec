/* Key tables: types, fallbacks and messages. */
#include "sim/io/keys.h"

#include "tests/support/test.h"

struct fields {
    int64_t bytes;
    double latency_s;
    name_list ends;
};

static const struct key keys[] = {
    {"memory", KEY_SIZE, offsetof(struct fields, bytes), .required = true},
    {"latency", KEY_TIME, offsetof(struct fields, latency_s), .fallback = "1us"},
    {"ends", KEY_NAMES, offsetof(struct fields, ends)},
    {0},
};

TEST(values_and_fallbacks_fill_their_fields)
{
    struct error error = {0};
    struct fields fields = {0};
    const struct setting *group = test_settings("memory = 9007199254740993; ends = \"a[0-2]\";");
    ASSERT_OK(keys_read(group, keys, &fields, test_arena(), &error), error);
    ck_assert_int_eq(fields.bytes, (INT64_C(1) << 53) + 1);
    ck_assert_double_eq(fields.latency_s, 1e-6);
    ck_assert_int_eq(fields.ends.count, 3);
}

static const char *const mistakes[][2] = {
    {"latancy = 1;", "did you mean \"latency\"?"},
    {"", "\"memory\" is missing"},
    {"memory = \"5EB\";", "too large"},
    {"memory = 1.5;", "whole number"},
    {"memory = 1; latency = 1;", "no unit"},
    {"memory = 1; ends = [1];", "ends cannot be 1"},
    {"memory = 1; ends = \"a[3-1]\";", "bad range"},
    {"memory = 1; ends = \"a[0-9999][0-9999]\";", "too many"},
};

TEST_LOOP(a_bad_key_is_named_with_its_place, LENGTH(mistakes))
{
    struct error error = {0};
    struct fields fields = {0};
    ck_assert(!keys_read(test_settings(mistakes[_i][0]), keys, &fields, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "test.cfg:1: ");
    ASSERT_CONTAINS(message_of(&error), mistakes[_i][1]);
}
