/* The arena's promises, for small and large items. */
#include "sim/base/arena.h"

#include "tests/support/test.h"

TEST(memory_is_zeroed_and_aligned_even_after_clearing)
{
    for (int round = 0; round < 3; round++) {
        for (size_t size = 1; size < 2000000; size *= 3) {
            char *bytes = arena_allocate(test_arena(), 1, size);
            ck_assert_uint_eq((uintptr_t)bytes % _Alignof(max_align_t), 0);
            ck_assert(bytes[0] == 0 && bytes[size - 1] == 0);
            memset(bytes, 1, size);
        }
        arena_clear(test_arena());
    }
}
