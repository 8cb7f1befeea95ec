/* The parts of an error, and the message that they make. */
#include "sim/base/error.h"

#include "tests/support/test.h"

TEST(the_format_alone_says_where_the_remedy_begins)
{
    struct error error = {0};
    error_set_at(&error, (struct place){"f", 3}, "\"%s\" is %d; write %s; or %d", "a; b", 1, "c", 2);
    ck_assert_str_eq(error.file, "f");
    ck_assert_int_eq(error.line, 3);
    ck_assert_str_eq(error.cause, "\"a; b\" is 1");
    ck_assert_str_eq(error.remedy, "write c; or 2");
}

TEST(pieces_go_to_the_cause_until_the_remedy_begins)
{
    struct error error = {0};
    error_set(&error, ERROR_NO_ANSWER, "a");
    error_append(&error, " and b; write c");
    error_append(&error, " or d");
    ck_assert_str_eq(error.cause, "a and b");
    ck_assert_str_eq(error.remedy, "write c or d");
    ck_assert_str_eq(error_message(&error).text, "a and b; write c or d");
}

TEST(the_innermost_place_is_the_errors_own_and_the_others_are_its_context)
{
    struct error error = {0};
    error_set(&error, ERROR_INPUT, "bad; mend it");
    error_add_subject(&error, (struct place){"tasks.json"}, "task %d", 2);
    error_add_place(&error, (struct place){"tasks.json"});
    error_add_subject(&error, (struct place){"jobs.cfg", 4}, "job a");
    ck_assert_str_eq(error.file, "tasks.json");
    ck_assert_str_eq(error_message(&error).text, "jobs.cfg:4: job a: tasks.json: task 2: bad; mend it");
}

/* The dots would begin at the second of the two bytes of the micro sign. */
TEST(a_cut_leaves_no_half_of_a_character)
{
    struct error error = {0};
    error_set(&error, ERROR_INPUT, "%*d\u00B5 and more", ERROR_PART_SIZE - 5, 1);
    ck_assert_str_eq(error.cause + ERROR_PART_SIZE - 6, "1...");
}

TEST(a_long_cause_is_cut_and_keeps_its_remedy)
{
    struct error error = {0};
    error_set(&error, ERROR_INPUT, "%5000d; write less", 1);
    ck_assert_str_eq(error.cause + ERROR_PART_SIZE - 4, "...");
    ck_assert_str_eq(error.remedy, "write less");
}
