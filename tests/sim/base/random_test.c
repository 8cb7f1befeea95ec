/* The generator's sequence. */
#include "sim/base/random.h"

#include "tests/support/test.h"

TEST(seed_zero_starts_as_the_reference_splitmix64_does)
{
    struct random random = random_seeded(0);
    ck_assert_uint_eq(random_next(&random), UINT64_C(0xE220A8397B1DCDAF));
}
