/* Names with any bytes in them. */
#include "study/printable.h"

#include "tests/support/test.h"

static const struct {
    const char *given, *printable;
} samples[] = {
    {"caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80"},
    {"a\tb\n\x7f", "a\\x09b\\x0a\\x7f"},
    {"\xc2\x9b", "\\xc2\\x9b"},                   /* the one-character form of ESC [ */
    {"\xc0\x9b", "\\xc0\\x9b"},                   /* ESC, overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
    {"cut\xe2\x82", "cut\\xe2\\x82"},
};

TEST_LOOP(only_sound_visible_characters_are_printed, LENGTH(samples))
{
    ck_assert_str_eq(text_printable(samples[_i].given, test_arena()), samples[_i].printable);
}
END_TEST

TEST(clipping_never_splits_a_character)
{
    ck_assert_str_eq(text_clip("\xc3\xa9tages", 6, test_arena()), "\xc3\xa9tages");
    ck_assert_str_eq(text_clip_end("\xc3\xa9tages", 4, test_arena()), "\xc3\xa9...");
    ck_assert_str_eq(text_clip("\xc3\xa9tag\xc3\xa8r\xc3\xa9", 5, test_arena()), "\xc3\xa9...\xc3\xa9");
}
END_TEST

TEST(a_clipped_name_keeps_both_ends)
{
    ck_assert_str_eq(text_clip("features.block.17.conv", 15, test_arena()), "featur...7.conv");
}
END_TEST

TEST(a_list_counts_what_it_has_no_room_for)
{
    const char *items[] = {"conv1", "conv2", "conv3", "conv4", "conv5"};
    const name_list names = {items, LENGTH(items), LENGTH(items)};
    ck_assert_str_eq(text_list(names, 33, test_arena()), "conv1, conv2, conv3, conv4, conv5");
    ck_assert_str_eq(text_list(names, 23, test_arena()), "conv1, conv2 and 3 more");
    ck_assert_str_eq(text_list(names, 22, test_arena()), "conv1 and 4 more");
}
END_TEST

TEST(a_shell_line_quotes_what_a_shell_would_act_on)
{
    const char *words[] = {"--set", "a.b=1", "my net.cfg", "it's $(x)", ""};
    ck_assert_str_eq(shell_line((name_list){words, LENGTH(words)}, test_arena()),
                     "--set a.b=1 'my net.cfg' 'it'\\''s $(x)' ''");
}
END_TEST
