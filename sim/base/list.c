/* Lists double as they grow; the copies left behind die with the arena. */
#include "sim/base/list.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#include "sim/base/number.h"

void *list_reserve(struct arena *arena, void *items, int count, int *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    assert(count < INT_MAX);
    *capacity = (int)min_int64(max_int64(4, 2 * (int64_t)count), INT_MAX);
    void *larger = arena_allocate(arena, *capacity, item_size);
    if (items)
        memcpy(larger, items, (size_t)count * item_size);
    return larger;
}
