/* The hash table, through growth. */
#include "sim/base/table.h"

#include "tests/support/test.h"

TEST(every_key_keeps_its_latest_value)
{
    struct table table = {0};
    for (int i = 0; i < 2000; i++)
        table_put(&table, test_arena(), &(int){i % 1000}, sizeof i, i);
    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(table_get(&table, &i, sizeof i), i + 1000);
    ck_assert_int_eq(table_get_text(&table, "absent"), NONE);
}

TEST(keys_are_numbered_as_they_first_come)
{
    struct table table = {0};
    ck_assert(table_add(&table, test_arena(), "b", 1));
    ck_assert_int_eq(table_number(&table, test_arena(), "a", 1), 1);
    ck_assert(!table_add(&table, test_arena(), "a", 1));
    ck_assert_int_eq(table_number(&table, test_arena(), "b", 1), 0);
}
