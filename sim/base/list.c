/* Grows and compares lists. A full list doubles, and its old copy stays in the arena until that is freed. */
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

int int_list_find(int_list list, int item)
{
    for (int i = 0; i < list.count; i++)
        if (list.items[i] == item)
            return i;
    return NONE;
}

bool int_lists_equal(int_list a, int_list b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, (size_t)a.count * sizeof(int)) == 0);
}

int_list int_list_copy(int_list list, struct arena *arena)
{
    return (int_list){COPY_ARRAY(arena, int, list.items, list.count), list.count, list.count};
}

bool int_list_starts_with(int_list list, int_list start)
{
    return start.count <= list.count && int_lists_equal((int_list){list.items, start.count}, start);
}
