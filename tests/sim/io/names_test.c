/* Ranges of names. */
#include "sim/io/names.h"

#include "tests/support/test.h"

TEST(ranges_multiply_keep_zeros_and_compress)
{
    struct error error = {0};
    name_list names = {0};
    ASSERT_OK(names_expand("n[0,2].g[09-10]", (struct place){0}, &names, test_arena(), &error), error);
    ck_assert_str_eq(names_join(names, " ", test_arena()), "n0.g09 n0.g10 n2.g09 n2.g10");
    ck_assert_str_eq(names_join(names_compress(names, test_arena()), " ", test_arena()),
                     "n0.g[09-10] n2.g[09-10]");
}

TEST(a_list_of_choices_is_the_remedy)
{
    struct error error = {0};
    error_set(&error, ERROR_INPUT, "unknown colour");
    names_suggest(&error, "pink", (const char *[]){"red", "green"}, 2);
    ck_assert_str_eq(error.cause, "unknown colour");
    ck_assert_str_eq(error.remedy, "write one of red, green");
}

TEST(a_range_of_too_many_names_is_refused_before_any_is_made)
{
    struct arena arena = {0};
    struct error error = {0};
    name_list names = {0};
    const char *before = arena_text(&arena, "");
    ck_assert(!names_expand("a[0-2147483647]", (struct place){"f", 1}, &names, &arena, &error));
    ASSERT_CONTAINS(message_of(&error), "too many names");
    /* The next allocation still lies close by, in the arena's first chunk. */
    ck_assert_uint_lt((uintptr_t)arena_text(&arena, "") - (uintptr_t)before, 2048);
    arena_free(&arena);
}
