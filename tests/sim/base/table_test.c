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
