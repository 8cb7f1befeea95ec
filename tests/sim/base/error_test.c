/* Building messages. */
#include "sim/base/error.h"

#include "tests/support/test.h"

TEST(messages_grow_at_both_ends_and_are_cut_to_fit)
{
    struct error error = {0};
    error_set_at(&error, (struct place){"f", 3}, "bad");
    error_prepend(&error, "in job: ");
    ck_assert_str_eq(error.message, "in job: f:3: bad");
    error_append(&error, "%5000d", 1);
    ck_assert_str_eq(error.message + ERROR_MESSAGE_SIZE - 4, "...");
}
