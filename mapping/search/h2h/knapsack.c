/* Dynamic programming over the sums that can be reached, each remembering the item that first reached it. */
#include "mapping/search/h2h/knapsack.h"

#include "sim/base/list.h"
#include "sim/base/number.h"

enum { MOST_GRAINS = 65536 };

const bool *knapsack_fill(const int64_t *sizes, int count, int64_t capacity, struct arena *arena)
{
    int64_t total = 0;
    int64_t grain = 0;
    for (int i = 0; i < count; i++) {
        total += sizes[i];
        grain = greatest_divisor(grain, sizes[i]);
    }
    bool *taken = NEW_ARRAY(arena, bool, count);
    for (int i = 0; i < count; i++)
        taken[i] = total <= capacity || sizes[i] == 0;
    if (total <= capacity || grain == 0)
        return taken;

    grain = max_int64(grain, divide_up(capacity, MOST_GRAINS));
    const int64_t room = capacity / grain;
    int *last_item = NEW_ARRAY(arena, int, room + 1);
    for (int64_t sum = 1; sum <= room; sum++)
        last_item[sum] = NONE;
    for (int i = 0; i < count; i++) {
        const int64_t grains = divide_up(sizes[i], grain);
        for (int64_t sum = room; grains > 0 && sum >= grains; sum--)
            if (last_item[sum] == NONE && last_item[sum - grains] != NONE)
                last_item[sum] = i;
    }
    int64_t sum = room;
    while (last_item[sum] == NONE)
        sum--;
    for (; sum > 0; sum -= divide_up(sizes[last_item[sum]], grain))
        taken[last_item[sum]] = true;
    return taken;
}
