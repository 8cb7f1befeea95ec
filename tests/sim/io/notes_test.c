/* Notes, and the lists of words that readers know. */
#include "sim/io/notes.h"

#include "tests/support/test.h"

TEST(a_note_is_kept_once_and_a_flood_is_cut_short)
{
    name_list notes = {0};
    for (int i = 0; i < 10; i++)
        notes_add(&notes, test_arena(), "Note %d.", i % 2);
    ck_assert_int_eq(notes.count, 2);
    for (int i = 0; i < 1000; i++)
        notes_add(&notes, test_arena(), "Note %d.", i);
    ck_assert_int_lt(notes.count, 100);
    ck_assert_str_eq(notes.items[notes.count - 1], "Further notes are left out.");
}

TEST(unused_names_make_one_note)
{
    name_list notes = {0};
    struct unused unused = {0};
    notes_add_unused(&notes, "f", "key", &unused, test_arena());
    ck_assert_int_eq(notes.count, 0);
    for (int i = 0; i < 1000; i++)
        unused_add(&unused, arena_printf(test_arena(), "k%d", i / 2), test_arena());
    notes_add_unused(&notes, "f", "key", &unused, test_arena());
    ASSERT_CONTAINS(notes_text(notes), "f: the keys \"k0\", \"k1\", ");
    ASSERT_CONTAINS(notes_text(notes), " and more are not used.");
}

TEST(a_word_matches_whole_or_by_its_star)
{
    static const char words[] = "top rope_* *_eps";
    ck_assert(words_include(words, "top") && words_include(words, "rope_") && words_include(words, "a_eps"));
    ck_assert(!words_include(words, "to") && !words_include(words, "topk") && !words_include(words, "eps") &&
              !words_include(words, ""));
}
